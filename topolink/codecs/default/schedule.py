"""The scheduler: which coefficients the next analog symbols carry, and at what power.

A coefficient of deviation s and error e is worth sending when e > s w, for a water level w. It then
gets the power that brings its error down to s w, and gains (e - s w)^2 / e net of that power. A burst
takes the largest gains, new and repeated coefficients alike. Both ends run this on the same inputs,
with correctly rounded operations in a fixed order, so they agree on any machine.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topolink.kernels import kernel
from topolink.tda.feature_distance import TILE, grid

from . import levels
from .emphasis import IS_AC
from .transform import TOKEN

# Further weight, by how often a tile has been named: for its own tokens, for those around it, whose lapped
# bases reach into it, and for the DC plane. In the end all that makes up its pixels is sent again.
_MENDING_LEVELS = np.array([[0, 5, 10, 16], [0, 0, 5, 16], [0, 0, 0, 10]], np.uint8)
_SPARE_GROUPS = 256  # each burst may split one off


@dataclass(frozen=True)
class Assignment:
    """The i-th real number of a burst is `amplitude[i]` times coefficient `where[i]`; any more are zero."""

    where: np.ndarray
    amplitude: np.ndarray


@kernel
def allocate(
    variance: np.ndarray, error: np.ndarray, count: np.ndarray, symbols: int, snr: float
) -> tuple[np.ndarray, np.ndarray]:
    """Share a burst among groups of like coefficients: how many of each are sent, and their error after."""
    deviation, taken, water = np.sqrt(variance), np.zeros(len(count)), 0.0
    for _ in range(8 if symbols else 0):
        surplus = np.maximum(error - deviation * water, 0.0)
        room, weight, held = 2.0 * symbols, 0.0, 2.0 * symbols * snr
        for group in np.argsort(-surplus * surplus / error, kind="mergesort"):
            taken[group] = min(count[group], room) if surplus[group] > 0 else 0.0
            room -= taken[group]
            weight += taken[group] * deviation[group]
            held += taken[group] * variance[group] / error[group]
        water = weight / held
    after = deviation * water
    sent = (after < error) & (taken > 0)
    return np.where(sent, taken, 0.0), np.where(sent, after, error)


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

    def distortion(self, symbols: int, snr: float) -> float:
        """The summed squared error that a linear receiver would be left with after a further burst."""
        taken, after = allocate(self.variance, self.error, self.count, symbols, snr)
        now, then = (
            error * (1 + self.excess * error / self.variance) / self.weight for error in (self.error, after)
        )
        return float((self.count - taken) @ now + taken @ then)

    def weakest(self, symbols: int, snr: float) -> float:
        """The least variance that a further burst would carry."""
        taken, _ = allocate(self.variance, self.error, self.count, symbols, snr)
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
        low, high = 0, most
        if self.distortion(0, snr) <= distortion:
            return 0
        while high - low > max(1, low // 200):
            middle = max(low + 1, math.isqrt((low + 1) * high))
            low, high = (low, middle) if self.distortion(middle, snr) <= distortion else (middle, high)
        return high


class Schedule:
    """The state that both ends keep in step, burst by burst."""

    def __init__(
        self, coefficient_levels: np.ndarray, emphasis: np.ndarray, values: np.ndarray | None = None
    ) -> None:
        """Levels and values are (n, h, w, 768), and the emphasis (n, h, w)."""
        keys = (emphasis[..., None].astype(np.uint16) * levels.COUNT * IS_AC + coefficient_levels).ravel()
        count, energy = _tally(keys, np.zeros(0, np.float32) if values is None else values.ravel())
        self.groups = Groups.unsent(count, None if values is None else energy)
        self._group = (np.cumsum(count > 0) - 1).astype(np.uint16)[keys]
        self._shape = emphasis.shape
        self._times_named = np.zeros(grid(*(TOKEN * side for side in emphasis.shape[1:])), int)

    def mend(self, tiles: Sequence[int]) -> None:
        """Give the tiles more weight in the bursts to come: more, and more widely, each time."""
        _, rows, columns = self._shape
        if max(tiles, default=0) >= self._times_named.size:
            raise ValueError(f"a NAK names a tile beyond the picture's {self._times_named.size:,}")
        self._times_named.flat[list(tiles)] += 1
        times = np.zeros_like(self._times_named)
        times.flat[list(tiles)] = self._times_named.flat[list(tiles)]
        times = times.repeat(TILE // TOKEN, 0).repeat(TILE // TOKEN, 1)[:rows, :columns]
        own, around, dc = _MENDING_LEVELS.take(times, 1, mode="clip")
        of_tokens = np.maximum(own, sliding_window_view(np.pad(around, 1), (3, 3)).max((2, 3)))
        rises = np.where(IS_AC, of_tokens[..., None], dc.max()).ravel()
        self._raise(where := np.flatnonzero(rises), rises[where])

    def _raise(self, where: np.ndarray, rises: np.ndarray) -> None:
        """Move coefficients to new groups that weigh so many levels more."""
        groups = self.groups
        pairs, moved_to, counts = np.unique(
            self._group[where].astype(int) * levels.COUNT + rises,
            return_inverse=True,
            return_counts=True,
        )
        (sources, rises), first = np.divmod(pairs, levels.COUNT), len(groups.count)
        groups.copy_rows(sources)
        np.subtract.at(groups.count, sources, counts)
        groups.count[first:] = counts
        for column in (groups.variance, groups.error, groups.weight):
            column[first:] *= levels.VARIANCE[levels.UNIT + rises]
        self._group = self._group.astype(np.min_scalar_type(len(groups.count) + _SPARE_GROUPS), copy=False)
        self._group[where] = first + moved_to

    def next(self, symbols: int, snr_db: int) -> Assignment:
        groups, snr = self.groups, levels.linear_snr(snr_db)
        taken, after = allocate(groups.variance, groups.error, groups.count, symbols, snr)
        for group in np.flatnonzero((taken > 0) & (taken < groups.count)).tolist():
            self._split(group, int(groups.count[group] - taken[group]))
            taken, after = np.append(taken, 0), np.append(after, groups.error[group])
        amplitude = np.sqrt((1 / after - 1 / groups.error) / snr * groups.weight).astype(np.float32)
        groups.error = after
        where = _scatter(np.flatnonzero((taken > 0)[self._group]))
        return Assignment(where, amplitude[self._group[where]])

    def _split(self, group: int, leaving: int) -> None:
        """Move some of a group's coefficients, evenly spread over the image, to a new group."""
        groups, members = self.groups, np.flatnonzero(self._group == group)
        self._group[members[np.arange(leaving) * len(members) // leaving]] = len(groups.count)
        groups.copy_rows(np.array([group]))
        groups.count[-1] = leaving
        groups.count[group] -= leaving


def _scatter(where: np.ndarray) -> np.ndarray:
    """Reorder positions so that any run of them, such as a faded slot, is spread over the image."""
    stride = len(where) * 618 // 1000 + 1
    while math.gcd(stride, len(where)) > 1:
        stride += 1
    return where[np.arange(len(where)) * stride % max(1, len(where))]


@kernel
def _tally(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = np.zeros(int(keys.max()) + 1)
    energy = np.zeros(len(count))
    for key in keys:
        count[key] += 1
    for index in range(len(values)):
        energy[keys[index]] += values[index] ** 2
    return count, energy
