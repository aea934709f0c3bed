"""The base layer: quantised coefficients, sent as entropy-coded bits.

A coefficient's rank says how far its level lies above the quantiser step's; the tables go by rank.
"""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from . import levels
from .entropy import Categorical, RangeDecoder, RangeEncoder, Uniform
from .side_info import Histogram

NO_BASE_LAYER = levels.COUNT - 1  # a step that no coefficient reaches
BELOW_STEP = 10  # coefficients down to this many levels below the step are in the base layer
RANKS = 48  # above the last rank the step grows with the coefficient
LARGEST = 255  # index in the tables; what exceeds it follows in two plain words
_HAS_FINE = 0  # in place of a coarse step: all three numbers follow
_WORD = 2**14
_DEAD_ZONE = 0.08


@dataclass(frozen=True)
class Steps:
    """Squared quantiser steps, as levels.

    The `coarse` one leaves the rest of a coefficient to an analog symbol. Levels under `fine_below` are not
    worth a whole symbol of a good channel, so the `fine` step sends all that is needed of them.
    """

    coarse: int = NO_BASE_LAYER
    fine: int = 0
    fine_below: int = 0

    def by_level(self) -> tuple[np.ndarray, np.ndarray]:
        """Each level's rank, negative outside the base layer, and its step."""
        level = np.arange(levels.COUNT)
        step = np.where(level < self.fine_below, self.fine, self.coarse)
        above = np.where(step == NO_BASE_LAYER, -1, level - step + BELOW_STEP)
        rank = above.clip(max=RANKS - 1)
        return rank.astype(np.int16), step + above - rank

    def write(self, coder: RangeEncoder) -> None:
        numbers = [_HAS_FINE, *astuple(self)] if self.fine_below else [self.coarse]
        coder.encode(np.array(numbers, np.int32), Uniform(levels.COUNT))

    @classmethod
    def read(cls, coder: RangeDecoder) -> "Steps":
        first = coder.decode(Uniform(levels.COUNT))
        return cls(*coder.decode(Uniform(levels.COUNT), 3).tolist()) if first == _HAS_FINE else cls(first)


@dataclass(frozen=True)
class Members:
    """The coefficients in a base layer, in order of rank."""

    where: np.ndarray  # flat positions
    rank: np.ndarray
    step: np.ndarray  # the level of each one's squared step

    @classmethod
    def find(cls, coefficient_levels: np.ndarray, steps: Steps) -> "Members":
        flat, (rank, step) = coefficient_levels.ravel(), steps.by_level()
        where = np.flatnonzero(flat >= int(np.flatnonzero(rank >= 0).min(initial=levels.COUNT)))
        where = where[rank[flat[where]] >= 0]
        where = where[np.argsort(rank[flat[where]], kind="stable")]
        return cls(where, rank[flat[where]], step.astype(np.int16)[flat[where]])

    def scale(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients.ravel()[self.where] / levels.DEVIATION[self.step]


def quantise(scaled: np.ndarray) -> np.ndarray:
    return np.rint(scaled - _DEAD_ZONE * np.sign(scaled)).astype(np.int32)


class BaseLayerCoder:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        pmf = tables["skeleton_odds"].astype(float)  # (RANKS, 2 LARGEST + 1)
        self._models = [Categorical(row, perfect=False) for row in pmf]
        self._centroid = tables["skeleton_centroid"]  # (RANKS,) offset of a non-zero value, in steps
        self._residual = tables["skeleton_residual"]  # (RANKS, zero or not) level left, less the step's
        pmf /= pmf.sum(1, keepdims=True)
        self._bits = -(pmf * np.log2(pmf)).sum(1)
        self._shares = np.stack([pmf[:, LARGEST], 1 - pmf[:, LARGEST]], 1)
        self._outcomes = lru_cache(maxsize=1024)(self._outcomes_of)

    def forecast(self, histogram: Histogram, steps: Steps) -> tuple[float, Histogram]:
        """The bits that the steps would cost, and the histogram of what is left for analog symbols."""
        inside, residual, shares, bits = self._outcomes(steps)
        count = histogram.count[inside]
        left = np.bincount(residual, (count[:, None] * shares).ravel(), levels.COUNT)
        return float(count @ bits), Histogram(
            left + histogram.count * ~inside, left * levels.VARIANCE + histogram.energy * ~inside
        )

    def _outcomes_of(self, steps: Steps) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The base layer's levels. For each: the levels left by a zero and by others, their pmf, and bits."""
        rank, step = steps.by_level()
        inside = rank >= 0
        rank = rank[inside]
        residual = (step[inside, None] + self._residual[rank]).clip(0, levels.COUNT - 1)
        return inside, residual.ravel(), self._shares[rank], self._bits[rank]

    def restore(
        self, members: Members, indices: np.ndarray, coefficient_levels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The base layer's coefficients, and the levels of what is left of each coefficient."""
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
