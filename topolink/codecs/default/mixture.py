"""Classes of tokens: each has a basis index, and a variance for every coefficient in that basis."""

from collections.abc import Callable
from functools import cache

import numpy as np

from topolink import threads
from topolink.kernels import kernel

from . import levels
from .bases import AREA, MIRRORINGS, Bases
from .transform import COEFFICIENTS, DC, TOKENS_AT_ONCE

NO_SHIFTS = np.zeros(COEFFICIENTS, int)
_RATE_WEIGHT = 3.0  # how much a class's rarity counts against its fit
_BUSY = 100  # floors of luma energy, below which no basis pays for its bits


class Mixture:
    """Classes in order of basis index. The four mirrorings of a basis have the same levels and shares."""

    def __init__(
        self, class_levels: np.ndarray, shares: np.ndarray, basis_indices: np.ndarray, bases: Bases
    ) -> None:
        self._levels, self._bases = class_levels, bases
        self._rarity = -_RATE_WEIGHT * np.log(shares, dtype=np.float32)
        self._first = np.searchsorted(
            basis_indices, np.arange(MIRRORINGS * len(bases.matrices) + 1)
        )  # of each basis index

    def classify(self, tokens: np.ndarray, floor: float, shifts: np.ndarray = NO_SHIFTS) -> np.ndarray:
        """The likeliest class of each (n, 768) token. Differences below the variance `floor` hardly count."""
        padded = levels.VARIANCE + floor
        weight_of, cost_of = (1 / padded).astype(np.float32), floor / padded + np.log(padded)

        @cache
        def weigh(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            weights, offsets = (
                np.empty((stop - start, COEFFICIENTS), np.float32),
                np.empty(stop - start, np.float32),
            )
            _weigh(self._levels[start:stop], shifts, weight_of, cost_of, weights, offsets)
            weights[:, DC] = 0
            return weights.T, offsets + self._rarity[start:stop]

        def best(energy: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            weights, offsets = weigh(start, stop)
            cost = energy @ weights
            cost += offsets
            return cost.min(1), cost.argmin(1)

        parts = threads.spans(len(tokens), TOKENS_AT_ONCE)
        return np.concatenate(threads.each(lambda some: self._classify(tokens[some], floor, best), parts))

    def _classify(self, tokens: np.ndarray, floor: float, best: Callable[..., tuple]) -> np.ndarray:
        """`best` gives each token's least cost among a span of classes, and its place in the span."""
        first = self._first
        plain_cost, classes = best(np.square(tokens), 0, first[0])
        if first[0] == len(self._levels):
            return classes

        busy = np.flatnonzero(np.square(tokens[:, 1:AREA]).sum(1) > _BUSY * floor)
        basis_indices = self._bases.shortlist(tokens[busy, :AREA], floor)
        bases, mirrorings = np.divmod(basis_indices, MIRRORINGS)
        cost, found = np.empty(basis_indices.shape, np.float32), first[basis_indices]
        for basis in np.unique(bases).tolist():
            tried = np.nonzero(bases == basis)
            plain = tokens[busy[tried[0]]].reshape(-1, 3, AREA)
            rotated = self._bases.rotate(plain, basis, mirrorings[tried]).reshape(-1, COEFFICIENTS)
            span = first[MIRRORINGS * basis :][:2]
            cost[tried], offsets = best(np.square(rotated, out=rotated), *span)
            found[tried] += offsets
        better = cost.min(1) < plain_cost[busy]
        classes[busy[better]] = found[better, cost[better].argmin(1)]
        return classes


@kernel
def _weigh(
    class_levels: np.ndarray,
    shifts: np.ndarray,
    weight_of: np.ndarray,
    cost_of: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Look up each shifted level: a weight for each coefficient, and a summed cost for each class."""
    for row in range(len(class_levels)):
        cost = 0.0
        for index in range(len(shifts)):
            level = np.uint8(min(max(class_levels[row, index] + shifts[index], 0), 255))
            weights[row, index] = weight_of[level]
            cost += cost_of[level]
        costs[row] = cost
