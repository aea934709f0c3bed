"""The skeleton: coarse values of the strongest coefficients, sent as entropy-coded bits.

A coefficient's rank says how far its level lies above the quantiser step's; the tables go by rank.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from . import levels
from .entropy import Categorical, RangeDecoder, RangeEncoder, Uniform
from .outline import Census

NO_SKELETON = levels.COUNT - 1  # a step that no coefficient reaches
BELOW_STEP = 10  # coefficients down to this many levels below the step are in the skeleton
RANKS = 48  # above the last rank the step grows with the coefficient
LARGEST = 255  # index in the tables; what exceeds it follows in two plain words
_WORD = 2**14
_DEAD_ZONE = 0.08


@dataclass(frozen=True)
class Members:
    """The coefficients in a skeleton, in order of rank."""

    where: np.ndarray  # flat positions
    rank: np.ndarray
    step: np.ndarray  # the level of each one's squared step

    @classmethod
    def find(cls, coefficient_levels: np.ndarray, step: int) -> "Members":
        flat = coefficient_levels.ravel()
        where = np.flatnonzero(flat >= step - BELOW_STEP) if step != NO_SKELETON else np.zeros(0, int)
        where = where[np.argsort(flat[where], kind="stable")]
        return cls(where, *_rank_and_step(flat[where].astype(int), step))

    def scale(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients.ravel()[self.where] / levels.DEVIATION[self.step]


def quantise(scaled: np.ndarray) -> np.ndarray:
    return np.rint(scaled - _DEAD_ZONE * np.sign(scaled)).astype(np.int32)


def _rank_and_step(level: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    above = level - step + BELOW_STEP
    rank = above.clip(max=RANKS - 1)
    return rank, step + above - rank


class SkeletonCoder:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        odds = tables["skeleton_odds"].astype(float)  # (RANKS, 2 LARGEST + 1)
        self._models = [Categorical(row, perfect=False) for row in odds]
        self._centroid = tables["skeleton_centroid"]  # (RANKS,) offset of a non-zero value, in steps
        self._residual = tables["skeleton_residual"]  # (RANKS, zero or not) level left, less the step's
        odds /= odds.sum(1, keepdims=True)
        self._bits = -(odds * np.log2(odds)).sum(1)
        self._shares = np.stack([odds[:, LARGEST], 1 - odds[:, LARGEST]], 1)
        self._outcomes = cache(self._outcomes_of)

    def forecast(self, census: Census, step: int) -> tuple[float, Census]:
        """The bits that a step would cost, and the census of what it would leave for analog symbols."""
        if step == NO_SKELETON:
            return 0.0, census
        weakest = max(0, step - BELOW_STEP)
        count = census.count[weakest:]
        residual, shares, bits = self._outcomes(step)
        left = np.bincount(residual, (count[:, None] * shares).ravel(), levels.COUNT)
        energy = left * levels.VARIANCE
        left[:weakest] += census.count[:weakest]
        energy[:weakest] += census.energy[:weakest]
        return float(count @ bits), Census(left, energy)

    def _outcomes_of(self, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each level in the skeleton: the levels left by a zero and by others, their odds, and bits."""
        rank, steps = _rank_and_step(np.arange(max(0, step - BELOW_STEP), levels.COUNT), step)
        residual = (steps[:, None] + self._residual[rank]).clip(0, levels.COUNT - 1)
        return residual.ravel(), self._shares[rank], self._bits[rank]

    def restore(
        self, members: Members, indices: np.ndarray, coefficient_levels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The skeleton's coefficients, and the levels of what is left of each coefficient."""
        values, left = np.zeros(coefficient_levels.shape, np.float32), coefficient_levels.copy()
        centred = indices + np.sign(indices) * self._centroid[members.rank]
        values.ravel()[members.where] = centred * levels.DEVIATION[members.step]
        residual = members.step + self._residual[members.rank, (indices != 0).astype(int)]
        left.ravel()[members.where] = residual.clip(0, levels.COUNT - 1)
        return values, left

    def write(self, members: Members, indices: np.ndarray, coder: RangeEncoder) -> None:
        for model, run in self._runs(members):
            coder.encode(indices[run].clip(-LARGEST, LARGEST) + LARGEST, model)
        excess = abs(indices[abs(indices) >= LARGEST]) - LARGEST
        coder.encode(np.concatenate(np.divmod(excess, _WORD)), Uniform(_WORD))

    def read(self, members: Members, coder: RangeDecoder) -> np.ndarray:
        indices = np.zeros(len(members.where), np.int32)
        for model, run in self._runs(members):
            indices[run] = coder.decode(model, run.stop - run.start) - LARGEST
        large = abs(indices) == LARGEST
        high, low = coder.decode(Uniform(_WORD), 2 * int(large.sum())).reshape(2, -1)
        indices[large] += np.sign(indices[large]) * (high * _WORD + low)
        return indices

    def _runs(self, members: Members) -> Iterator[tuple[Categorical, slice]]:
        edges = np.searchsorted(members.rank, np.arange(RANKS + 1)).tolist()
        for model, start, stop in zip(self._models, edges, edges[1:], strict=False):
            if stop > start:
                yield model, slice(start, stop)
