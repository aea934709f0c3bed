"""The 17 orders in which pixels appear: 8 sweeps of a straight line and 9 growing discs."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from topolink.kernels import kernel
from topolink.tda.window import cell_steps

_DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1), (-1, 1), (-1, -1), (-1, 0), (0, -1))  # (dx, dy)
_CENTRES = ((3, 1), (3, 2), (3, 3), (1, 3), (1, 2), (1, 1), (2, 3), (2, 2), (2, 1))  # (x, y) in quarters
FILTRATION_NAMES = (
    *(f"height({dx},{dy})" for dx, dy in _DIRECTIONS),
    *(f"radial({kx},{ky})" for kx, ky in _CENTRES),
)


class Filtration(NamedTuple):
    """One filtration at one image size."""

    levels: np.ndarray  # float64, by pixel number
    order: np.ndarray  # uint32 pixel numbers, lowest level first, then lowest number
    arrived: np.ndarray  # uint16, along `order`: the window cells that come no later than the pixel
    ceiling: float  # the level of the background


def filtration(number: int, height: int, width: int) -> Filtration:
    """The filtration of that number for an image size, from a cache unless the image is huge."""
    framed_pixels = (height + 2) * (width + 2)
    if framed_pixels <= 130 * 130:
        return _recent_small(number, height, width)
    if framed_pixels <= 1026 * 514:
        return _recent_large(number, height, width)
    return _presorted(number, height, width)


def _levels(number: int, height: int, width: int) -> np.ndarray:
    """(H + 2, W + 2) float64. Whole numbers until the last step, so that equal levels are bit-equal."""
    y, x = np.ogrid[-1.0 : height + 1, -1.0 : width + 1]
    if number < len(_DIRECTIONS):
        dx, dy = _DIRECTIONS[number]
        least = min(0, dx * (width - 1)) + min(0, dy * (height - 1))
        along = dx * x + (dy * y - least)
        return np.divide(along, math.sqrt(dx**2 + dy**2), out=along)
    kx, ky = _CENTRES[number - len(_DIRECTIONS)]
    centre_x, centre_y = max(0, kx * width // 4 - 1), max(0, ky * height // 4 - 1)
    squares = (x - centre_x) ** 2 + (y - centre_y) ** 2
    return np.sqrt(squares, out=squares)


def _presorted(number: int, height: int, width: int) -> Filtration:
    levels = _levels(number, height, width)
    ceiling = float(levels[1:-1, 1:-1].max()) + 1
    order = _sorted_pixels(levels, ceiling)
    levels = levels.ravel()

    arrived = np.zeros(len(levels), np.uint16)
    first, end = width + 3, len(levels) - width - 3
    for cell, step in enumerate(cell_steps(width)):
        comes_before = np.less if step > 0 else np.less_equal
        arrived[first:end] |= comes_before(levels[first + step : end + step], levels[first:end]) * np.uint16(
            1 << cell
        )
    return Filtration(levels, order, arrived.take(order), ceiling)


# A size takes about 240 bytes a pixel: keep eight small sizes, but only the last large one.
_recent_small = lru_cache(8 * len(FILTRATION_NAMES))(_presorted)
_recent_large = lru_cache(len(FILTRATION_NAMES))(_presorted)


@kernel
def _sorted_pixels(framed: np.ndarray, ceiling: float) -> np.ndarray:
    """A stable bucket sort. Levels are spread evenly, so insertion has few pixels to move."""
    height, width = framed.shape[0] - 2, framed.shape[1] - 2
    levels, scale = framed.ravel(), height * width / ceiling
    slots = np.zeros(height * width + 1, np.uint32)
    for y in range(1, height + 1):
        for x in range(1, width + 1):
            slots[int(framed[y, x] * scale) + 1] += 1
    for bucket in range(height * width):
        slots[bucket + 1] += slots[bucket]

    order = np.zeros(height * width, np.uint32)  # 0, a corner of the frame, marks a free slot
    for y in range(1, height + 1):
        for x in range(1, width + 1):
            bucket = int(framed[y, x] * scale)
            slot = np.int64(slots[bucket])
            slots[bucket] += 1
            while slot > 0 and order[slot - 1] and levels[order[slot - 1]] > framed[y, x]:
                order[slot] = order[slot - 1]
                slot -= 1
            order[slot] = y * (width + 2) + x
    return order
