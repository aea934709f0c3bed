"""Water-filling over groups of like coefficients: what a burst would carry, and the error that it leaves.

A coefficient of deviation s and error e is worth sending when e > s w, for a water level w. It then
gets the power that brings its error down to s w, and gains (e - s w)^2 / e net of that power. A burst
takes the largest gains, new and repeated coefficients alike. Both ends run this on the same inputs,
with correctly rounded operations in a fixed order, so they agree on any machine.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from topolink.kernels import kernel

from . import levels

_SORTING_GAPS = (701, 301, 132, 57, 23, 10, 4, 1)  # of a Shell sort (Ciura, 2001)


@dataclass
class Groups:
    """Coefficients that share a variance, an expected error, and a weight by which both are multiplied."""

    variance: np.ndarray
    error: np.ndarray
    count: np.ndarray
    excess: np.ndarray  # true energy over modelled energy, less 1; known to the transmitter alone
    weight: np.ndarray

    @classmethod
    def unsent(cls, count: np.ndarray, energy: np.ndarray | None = None) -> "Groups":
        """One group for each level that has coefficients. Counts for each further emphasis may follow."""
        emphasis, level = np.divmod(present := np.flatnonzero(count), levels.COUNT)
        variance, count = levels.VARIANCE[level], count[present].astype(float)
        excess = np.zeros(len(count)) if energy is None else energy[present] / (count * variance) - 1
        weight = levels.VARIANCE[levels.UNIT + emphasis]
        return cls(variance * weight, variance * weight, count, excess, weight)

    def copy_rows(self, rows: np.ndarray) -> None:
        """Append these groups once more."""
        for name, column in vars(self).items():
            setattr(self, name, np.append(column, column[rows]))

    def allocate(self, symbols: int, snr: float) -> tuple[np.ndarray, np.ndarray]:
        """Share a burst among the groups: how many of each are sent, and their error after."""
        order, taken, after = self._scratch()
        _allocate(self.variance, self.error, self.count, symbols, snr, order, taken, after)
        return taken, after

    def distortion(self, symbols: int, snr: float) -> float:
        """The summed squared error that a linear receiver would be left with after a further burst."""
        return _distortion(tuple(vars(self).values()), symbols, snr, self._scratch())

    def _scratch(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the kernels: an order of the groups, how many of each are sent, and their error after."""
        size = len(self.count)
        return np.arange(size - 1, -1, -1), np.empty(size), np.empty(size)

    def weakest(self, symbols: int, snr: float) -> float:
        """The least variance that a further burst would carry."""
        taken, _ = self.allocate(symbols, snr)
        return self.variance[taken > 0].min(initial=math.inf)

    def symbols_down_to(self, variance: float) -> int:
        """How many symbols hold all coefficients of this variance or more."""
        return int(self.count[self.variance >= variance].sum()) // 2

    def surprise_db(self, symbols: int, snr: float) -> float:
        """By how much the distortion after a further burst will lie below what the variances promise."""
        modelled = replace(self, excess=0 * self.excess).distortion(symbols, snr)
        return 10 * math.log10(modelled / max(self.distortion(symbols, snr), 1e-6 * modelled))

    def as_weighted(self, modelled: bool = False) -> "Groups":
        """With distortions as the scheduler weights them; if `modelled`, by the variances alone."""
        return replace(self, weight=np.ones(len(self.count)), excess=self.excess * (not modelled))

    def symbols_for(self, distortion: float, snr: float, most: int) -> int:
        """The shortest burst, to half a percent, that reaches the distortion; `most` if none does."""
        return _symbols_for(tuple(vars(self).values()), distortion, snr, most, self._scratch())


@kernel(error_model="numpy")
def _allocate(
    variance: np.ndarray,
    error: np.ndarray,
    count: np.ndarray,
    symbols: int,
    snr: float,
    order: np.ndarray,
    taken: np.ndarray,
    after: np.ndarray,
) -> None:
    water, gain = 0.0, after
    for _ in range(8 if symbols else 0):
        for group in range(len(count)):
            surplus = max(error[group] - math.sqrt(variance[group]) * water, 0.0)
            gain[group] = surplus * surplus / error[group]
        _sort(order, gain)
        room, weight, held = 2.0 * symbols, 0.0, 2.0 * symbols * snr
        for group in order:
            taken[group] = min(count[group], room) if gain[group] > 0 else 0.0
            room -= taken[group]
            weight += taken[group] * math.sqrt(variance[group])
            held += taken[group] * variance[group] / error[group]
        before, water = water, weight / held
        if water == before:
            break
    for group in range(len(count)):
        after[group] = math.sqrt(variance[group]) * water
        if not (symbols and after[group] < error[group] and taken[group] > 0):
            taken[group], after[group] = 0.0, error[group]


@kernel
def _sort(order: np.ndarray, gain: np.ndarray) -> None:
    """By falling gain, and then by number. numba takes seconds to compile its own sort."""
    for gap in _SORTING_GAPS:
        for start in range(gap, len(order)):
            group, place = order[start], start
            while place >= gap and (-gain[order[place - gap]], order[place - gap]) > (-gain[group], group):
                order[place] = order[place - gap]
                place -= gap
            order[place] = group


@kernel(error_model="numpy")
def _distortion(columns: tuple, symbols: int, snr: float, scratch: tuple) -> float:
    (variance, error, count, excess, weight), (order, taken, after) = columns, scratch
    _allocate(variance, error, count, symbols, snr, order, taken, after)
    total = 0.0
    for group in range(len(count)):
        for many, left in ((count[group] - taken[group], error[group]), (taken[group], after[group])):
            total += many * left * (1 + excess[group] * left / variance[group]) / weight[group]
    return total


@kernel
def _symbols_for(columns: tuple, distortion: float, snr: float, most: int, scratch: tuple) -> int:
    low, high, middle = -1, most, int(np.int64(0))  # a literal would compile its callees twice
    while high - low > max(1, low // 200):
        low, high = (
            (low, middle) if _distortion(columns, middle, snr, scratch) <= distortion else (middle, high)
        )
        middle = max(low + 1, int(math.sqrt((low + 1) * high)))
    return high
