"""The scheduler: which coefficients the next analog symbols carry, and at what power."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topolink import threads
from topolink.tda.feature_distance import TILE, grid

from . import levels
from .emphasis import IS_AC
from .groups import Groups
from .histogram import Histogram
from .sparse import positions
from .transform import COEFFICIENTS, TOKEN, TOKENS_AT_ONCE

# Further weight, by how often a tile has been named: for its own tokens, for those around it, whose lapped
# bases reach into it, and for the DC plane. In the end all that makes up its pixels is sent again.
_MENDING_LEVELS = np.array([[0, 10, 14, 16], [0, 2, 5, 16], [0, 0, 0, 10]], np.uint8)
_RISES = int(_MENDING_LEVELS.max()) + 1


@dataclass(frozen=True)
class Assignment:
    """A burst's real numbers are these coefficients times their amplitudes, scattered; any more are zero."""

    where: np.ndarray  # flat positions, ascending
    amplitude: np.ndarray

    def scattered(self, values: np.ndarray) -> np.ndarray:
        """In the burst's order, in which any run, such as a faded slot, is spread over the image."""
        return values[self._order()]

    def unscattered(self, samples: np.ndarray) -> np.ndarray:
        values = np.empty(len(self.where), samples.dtype)
        values[self._order()] = samples[: len(values)]
        return values

    def _order(self) -> np.ndarray:
        count = len(self.where)
        stride = count * 618 // 1000 + 1
        while math.gcd(stride, count) > 1:
            stride += 1
        order = np.arange(0, count * stride, stride)
        return np.remainder(order, max(1, count), out=order)


class Schedule:
    """The state that both ends keep in step, burst by burst."""

    def __init__(
        self, coefficient_levels: np.ndarray, emphasis: np.ndarray, values: np.ndarray | None = None
    ) -> None:
        """Levels and values are (n, h, w, 768), and the emphasis (n, h, w)."""
        histogram = Histogram.of(coefficient_levels, values, emphasis)
        count = histogram.count.ravel()
        self.groups = Groups.unsent(count, None if values is None else histogram.energy.ravel())
        of_key = (np.cumsum(count > 0) - 1).astype(np.min_scalar_type(len(self.groups.count)))
        of_tokens, rows = (
            coefficient_levels.reshape(-1, COEFFICIENTS),
            emphasis.reshape(-1, 1).astype(np.uint16),
        )
        self._group = np.empty(of_tokens.size, of_key.dtype)
        for some in threads.spans(len(rows), TOKENS_AT_ONCE):
            keys = rows[some] * levels.COUNT * IS_AC + of_tokens[some]
            self._group.reshape(of_tokens.shape)[some] = of_key.take(keys)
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
        self._raise(of_tokens.reshape(-1, 1), dc.max())

    def _raise(self, of_tokens: np.ndarray, of_dc: int) -> None:
        """Move coefficients to new groups that weigh so many levels more."""
        groups, first, tokens = self.groups, len(self.groups.count), np.flatnonzero(of_tokens | of_dc)
        parts = [tokens[some] for some in threads.spans(len(tokens), TOKENS_AT_ONCE)]

        def keys(part: np.ndarray) -> np.ndarray:
            rises = np.where(IS_AC, of_tokens[part], of_dc)
            return self._group.reshape(-1, COEFFICIENTS)[part].astype(np.int32) * _RISES + rises

        counts = np.zeros((first, _RISES), int)
        for part in parts:
            counts += np.bincount(keys(part).ravel(), minlength=counts.size).reshape(counts.shape)
        counts[:, 0] = 0
        (sources, rises), moved_to = np.nonzero(counts), np.arange(first).repeat(_RISES)
        groups.copy_rows(sources)
        groups.count[:first] -= counts.sum(1)
        groups.count[first:] = counts[sources, rises]
        for column in (groups.variance, groups.error, groups.weight):
            column[first:] *= levels.VARIANCE[levels.UNIT + rises]
        moved_to[sources * _RISES + rises] = np.arange(first, len(groups.count))
        for part in parts:
            self._move(part, moved_to[keys(part)])

    def _move(self, where: np.ndarray | tuple, to: np.ndarray | int) -> None:
        """`where` gives tokens, or tokens and places in them."""
        self._group = self._group.astype(np.min_scalar_type(len(self.groups.count)), copy=False)
        self._group.reshape(-1, COEFFICIENTS)[where] = to

    def next(self, symbols: int, snr_db: int) -> Assignment:
        groups, snr = self.groups, levels.linear_snr(snr_db)
        taken, after = groups.allocate(symbols, snr)
        for group in np.flatnonzero((taken > 0) & (taken < groups.count)).tolist():
            self._split(group, int(groups.count[group] - taken[group]))
            taken, after = np.append(taken, 0), np.append(after, groups.error[group])
        amplitude = np.sqrt((1 / after - 1 / groups.error) / snr * groups.weight).astype(np.float32)
        groups.error = after
        where = positions((taken > 0)[self._group])
        return Assignment(where, amplitude[self._group[where]])

    def _split(self, group: int, leaving: int) -> None:
        """Move some of a group's coefficients, evenly spread over the image, to a new group."""
        groups, members = self.groups, np.flatnonzero(self._group == group)
        groups.copy_rows(np.array([group]))
        chosen = members[np.arange(leaving) * len(members) // leaving]
        self._move(np.divmod(chosen, COEFFICIENTS), len(groups.count) - 1)
        groups.count[-1] = leaving
        groups.count[group] -= leaving
