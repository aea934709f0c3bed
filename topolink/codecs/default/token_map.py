"""Coding a small whole number for each token: as the one to its left, as the one above, or anew."""

import numpy as np

from topolink.codecs.entropy import RangeDecoder, RangeEncoder, read_counted, write_counted
from topolink.kernels import kernel

_LEFT, _ABOVE, _NEW = range(3)


def write(values: np.ndarray, size: int, coder: RangeEncoder) -> None:
    """(n, h, w) values below `size`. Beyond the border lie zeros."""
    padded = np.pad(values, ((0, 0), (1, 0), (1, 0)))
    modes = np.select([values == padded[:, 1:, :-1], values == padded[:, :-1, 1:]], [_LEFT, _ABOVE], _NEW)
    write_counted(modes.ravel(), 3, coder)
    write_counted(values[modes == _NEW], size, coder)


def read(coder: RangeDecoder, shape: tuple[int, ...], size: int) -> np.ndarray:
    modes = read_counted(coder, int(np.prod(shape)), 3).reshape(shape)
    padded = np.zeros(np.add(shape, (0, 1, 1)), np.int64)
    _resolve(modes, read_counted(coder, int(np.count_nonzero(modes == _NEW)), size), padded)
    return padded[:, 1:, 1:].copy()


def cheapest(costs: np.ndarray, mode_costs: np.ndarray) -> np.ndarray:
    """Row by row, the values with the least sum of (n, h, w, values) costs and costs of their modes."""
    values = np.zeros(costs.shape[:3], np.int64)
    _choose(costs, mode_costs, values, np.zeros(costs.shape[2:], np.int64), np.empty(costs.shape[3]))
    return values


@kernel
def _choose(
    costs: np.ndarray, mode_costs: np.ndarray, values: np.ndarray, before: np.ndarray, total: np.ndarray
) -> None:
    count, rows, columns, size = costs.shape
    for image in range(count):
        for y in range(rows):
            total[:], total[0], best = np.inf, 0, 0
            for x in range(columns):
                least, above = total[best], values[image, y - 1, x] if y else 0
                for value in range(size):
                    kept = total[value] + mode_costs[_LEFT]
                    changed = least + mode_costs[_ABOVE if value == above else _NEW]
                    before[x, value] = value if kept <= changed else best
                    total[value] = min(kept, changed) + costs[image, y, x, value]
                for value in range(size):
                    best = value if value == 0 or total[value] < total[best] else best
            for x in range(columns - 1, -1, -1):
                values[image, y, x], best = best, before[x, best]


@kernel
def _resolve(modes: np.ndarray, new: np.ndarray, padded: np.ndarray) -> None:
    taken = 0
    for image, y, x in np.ndindex(modes.shape):
        mode = modes[image, y, x]
        padded[image, y + 1, x + 1] = new[taken] if mode == _NEW else padded[image, y + 1 - mode, x + mode]
        taken += mode == _NEW
