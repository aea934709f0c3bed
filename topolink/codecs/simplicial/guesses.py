"""The guesses at each simplex's value that the network chooses among, and the evidence for each.

A face is worth at least as much as its cofaces, and a simplex about the sum of the facets around it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from topolink.sources.complexes.skeleton import ORDERS, Skeleton

from .readings import Readings
from .rows import Ladder

GUESSES = ("last", "own", "twins", "sum", "sum and cofaces", "sum and faces", "cofaces", "faces")
FEATURES = 8 * len(GUESSES) + len(GUESSES) * (len(GUESSES) - 1) // 2 + 13
_PAIRS = np.triu_indices(len(GUESSES), 1)
_TRUSTED = 0.6


@dataclass(frozen=True)
class Belief:
    levels: np.ndarray  # (simplices,) of the ladder
    confidence: np.ndarray  # (simplices,) from 0 to 1


class Guesser:
    def __init__(self, skeleton: Skeleton, ladder: Ladder, heard: np.ndarray, snr: np.ndarray) -> None:
        self._skeleton, self._ladder = skeleton, ladder
        self._facets_of = skeleton.inside(skeleton.facets)
        self._simplices_of = self._facets_of.T.tocsr()
        # Twins lie in just the same facets, so the sums of the facets' random tags are equal.
        tags = np.random.default_rng(0).random(skeleton.facets.shape[0])
        _, twins, sizes = np.unique(self._facets_of @ tags, return_inverse=True, return_counts=True)
        self.readings = readings = Readings(ladder, heard, snr, twins)

        faces, cofaces = skeleton.links
        ones, links, count = np.ones(len(faces), np.float32), np.arange(len(faces)), len(skeleton)
        self._directions = [
            (to, source, sparse.csr_array((ones, (to, links)), (count, len(links))))
            for to, source in ((faces, cofaces), (cofaces, faces))
        ]
        is_twin = twins[faces] == twins[cofaces]
        self._fixed = [
            *(skeleton.orders == order for order in ORDERS[:2]),
            readings.arrived,
            readings.suspicion,
            readings.sharpness / 10,
            np.full(count, readings.junk_share),
            np.log(np.diff(self._facets_of.indptr)),
            np.log(sizes[twins]) / 2,
            *(np.log1p(gather @ is_twin) for _, _, gather in self._directions),
            np.log1p(np.bincount(faces, minlength=count)) / 2,
        ]

    def first(self) -> Belief:
        return Belief(self.readings.consensus, self.readings.consensus_belief)

    def guess(self, belief: Belief) -> tuple[np.ndarray, np.ndarray]:
        """(simplices, GUESSES) levels, and (simplices, FEATURES) float32."""
        readings, ladder = self.readings, self._ladder
        units, sure = ladder.units[belief.levels], belief.confidence
        total, doubt, misfit = self._sum_of_facets(units, sure)
        surplus = units - total
        surplus[abs(surplus) < 0.4 + units / (2 * ladder.exact)] = 0
        guesses = [
            (total, 1 / (1 + doubt)),
            *((total + extra, trust) for extra, trust in self._bounds(surplus, sure, 0 * total)),
            *self._bounds(units, sure, units),
        ]
        levels = np.stack(
            [belief.levels, readings.own, readings.consensus, *(ladder.nearest(each) for each, _ in guesses)],
            1,
        ).astype(np.int16)
        trust = [sure, readings.own_belief, readings.consensus_belief, *(each for _, each in guesses)]
        sizes = np.log1p(ladder.units).astype(np.float32)[levels]
        parts = [
            np.stack([*trust, *self._fixed, misfit, sizes[:, 0] / 3], 1, dtype=np.float32),
            readings.log_odds(levels).clip(-8, 16) / 6,
            np.log(readings.prior)[levels] / 4 + 1,
            np.tanh(5 * (sizes - sizes[:, :1])),
            levels[:, _PAIRS[0]] == levels[:, _PAIRS[1]],
            *self._support(levels, sure),
        ]
        return levels, np.concatenate(parts, 1, dtype=np.float32)

    def _sum_of_facets(self, units: np.ndarray, sure: np.ndarray) -> tuple[np.ndarray, ...]:
        """Fit a value to each facet by robust least squares.

        Returns each simplex's sum of them, how loosely it is known, and how badly its facets fit.
        """
        spread, gather = self._facets_of, self._simplices_of
        slack = 0.5 + units / self._ladder.exact
        trust = sure**3 * 2.0**self._skeleton.orders
        typical, pull = np.median(units), 1e-3 / (1 + np.median(units)) ** 2
        fitted, kept = np.full(gather.shape[0], typical), np.ones(len(units))
        for reach in (2.0, 1.0, 0.5, 0.5):
            weight = trust * kept / slack**2
            fitted = _solve(spread, gather, weight, pull, gather @ (weight * units) + pull * typical, fitted)
            total = spread @ fitted.clip(0)
            kept = 1 / (1 + np.square((units - total) / (reach * slack)))
        doubt = spread @ (1 / (gather @ weight + pull)) / slack**2
        return total, doubt, np.tanh(spread @ (gather @ (trust * (1 - kept)) / (gather @ trust + 0.1)))

    def _bounds(self, amounts: np.ndarray, sure: np.ndarray, default: np.ndarray) -> list[tuple]:
        """The most among trusted cofaces and the least among trusted faces, with the trust in each."""
        bounds = []
        for sign, (to, source, gather) in zip((1, -1), self._directions, strict=True):
            offered = np.where(sure > _TRUSTED, sign * amounts, -np.inf)[source]
            most = np.full(len(amounts), -np.inf)
            np.maximum.at(most, to, offered)
            found = np.isfinite(most)
            trust = np.log1p(gather @ (sure[source] * (offered == most[to])))
            bounds.append((np.where(found, sign * most, default), found * trust))
        return bounds

    def _support(self, levels: np.ndarray, sure: np.ndarray) -> list[np.ndarray]:
        """For each guess: the cofaces that equal it, those that rule it out, and the same of faces."""
        parts = []
        for sign, (to, source, gather) in zip((1, -1), self._directions, strict=True):
            above = sign * (levels[source, :1] - levels[to])
            weight = sure[source, None].astype(np.float32)
            parts += [np.log1p(gather @ (weight * fact)) for fact in (above == 0, above > 0)]
        return parts


def _solve(
    spread: sparse.csr_array,
    gather: sparse.csr_array,
    weight: np.ndarray,
    pull: float,
    target: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """The normal equations, by conjugate gradients: their matrix is dense around a prolific author."""
    scale, shape = (gather @ weight + pull) ** -0.5, (len(start), len(start))

    def apply(x: np.ndarray) -> np.ndarray:
        return scale * (gather @ (weight * (spread @ (scale * x))) + pull * scale * x)

    return scale * cg(LinearOperator(shape, apply, dtype=float), scale * target, start / scale, maxiter=10)[0]
