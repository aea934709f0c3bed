"""The base layer: quantised coefficients, sent as entropy-coded bits.

A coefficient's rank says how far its level lies above the quantiser step's; the tables go by rank.
"""

from array import array
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from topolink import threads
from topolink.codecs.entropy import Categorical, RangeDecoder, RangeEncoder, Uniform

from . import levels, trellis
from .histogram import Histogram
from .sparse import Sparse, positions

NO_BASE_LAYER = levels.COUNT - 1  # a step that no coefficient reaches
BELOW_STEP = 10  # coefficients down to this many levels below the step are in the base layer
RANKS = 48  # above the last rank the step grows with the coefficient
LARGEST = 255  # index in the tables. The last two stand for all larger ones of their parity; the rest follows
_HAS_FINE = 0  # in place of a coarse step: all three numbers follow
_WORD = 2**14
_CODED_AT_ONCE = 2**16


class Steps(NamedTuple):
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
        numbers = [_HAS_FINE, *self] if self.fine_below else [self.coarse]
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
        where = positions(flat >= int(np.flatnonzero(rank >= 0).min(initial=levels.COUNT)))
        where = where[rank[flat[where]] >= 0]
        where = where[np.argsort(rank[flat[where]], kind="stable")]
        return cls(where, rank[flat[where]], step.astype(np.uint8)[flat[where]])

    def scale(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients.ravel()[self.where] / levels.deviations(self.step)


class BaseLayerCoder:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        self._successors, self._penalty = tables["trellis"], tables["index_penalty"]
        self._spacing = float(tables["spacing"][0])  # of the lattice, in steps
        pmf = tables["index_pmf"].astype(float)  # (RANKS, quantiser, 2 LARGEST + 1)
        self._models = np.array([[Categorical(row, perfect=False) for row in rows] for rows in pmf], object)
        self._centroid = tables["centroid"]  # (RANKS, 3) offset of points 0, 1 and the others, in steps
        self._residual = tables["residual_levels"]  # (RANKS, zero or not) level left, less the step's
        pmf /= pmf.sum((1, 2), keepdims=True)
        self._bits = -(pmf * np.log2(pmf / pmf.sum(2, keepdims=True))).sum((1, 2))
        zero = pmf[..., LARGEST].sum(1)
        self._shares = np.stack([zero, 1 - zero], 1)
        self.outcomes = lru_cache(maxsize=8192)(self._outcomes_of)
        self.bit_price = float(tables["bit_price"][0])  # bits cost so much more than the linear code says

    def forecast(self, histogram: Histogram, steps: Steps) -> tuple[float, Histogram]:
        """The bits that the steps would cost, and the histogram of what is left for analog symbols."""
        inside, residual, shares, bits = self.outcomes(steps)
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
        self, members: Members, points: np.ndarray, coefficient_levels: np.ndarray
    ) -> tuple[Sparse, np.ndarray]:
        """The base layer's coefficients, and the levels of what is left of each coefficient."""
        left, order = coefficient_levels.copy(), members.where.argsort()
        values = self._centroid[members.rank, abs(points).clip(max=2)] * np.sign(points).astype(np.int8)
        values += np.multiply(points, self._spacing, dtype=np.float32)
        values *= levels.deviations(members.step)
        residual = members.step + self._residual[members.rank, (points != 0).view(np.uint8)]
        left.ravel()[members.where] = residual.clip(0, levels.COUNT - 1)
        return Sparse(left.shape, members.where[order], values[order]), left

    def write(self, members: Members, coefficients: np.ndarray, coder: RangeEncoder) -> np.ndarray:
        """Quantise and code the members, and return their points of the lattice."""
        indices, quantisers = trellis.search(
            members.scale(coefficients) / self._spacing, members.rank, self._successors, self._penalty
        )
        large = abs(indices) >= LARGEST - 1
        symbols = np.where(large, np.sign(indices) * (LARGEST - 1 + indices % 2), indices) + LARGEST
        models = self._models[members.rank, quantisers]
        for some in threads.spans(len(symbols), _CODED_AT_ONCE):
            deque(map(coder.encode, symbols[some].tolist(), models[some].tolist()), 0)
        excess = (abs(indices[large]) - (LARGEST - 1)) // 2
        coder.encode(np.concatenate(np.divmod(excess, _WORD)), Uniform(_WORD))
        return trellis.points(indices, quantisers)

    def read(self, members: Members, coder: RangeDecoder) -> np.ndarray:
        # Each symbol's model depends on those before it, so they are decoded one at a time.
        decode, successors, state, found = coder.decode, self._successors.tolist(), 0, array("i")
        for models, count in zip(self._models.tolist(), np.bincount(members.rank).tolist(), strict=False):
            for _ in range(count):
                index = decode(models[state & 1]) - LARGEST
                found.append(2 * index + (state & 1))
                state = successors[state][index & 1]
        indices, quantisers = np.divmod(np.array(found, np.int32), 2)
        large = abs(indices) >= LARGEST - 1
        high, low = coder.decode(Uniform(_WORD), 2 * int(large.sum())).reshape(2, -1)
        indices[large] += 2 * np.sign(indices[large]) * (high * _WORD + low)
        return trellis.points(indices, quantisers)
