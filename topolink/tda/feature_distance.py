"""The feature distance of two pictures: the largest bottleneck distance between their tiles' diagrams.

Each 32x32 tile has, for each channel, a diagram of its dark spots and one of its bright spots. At a distance
of E, no spot, stroke or hole that stands out by more than 2 E has vanished or appeared.
"""

import numpy as np

from topolink import threads
from topolink.kernels import kernel, plain

from .grey_diagrams import TILE, bottleneck, diagram

_TILES_AT_ONCE = 96


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of tiles. Those at the right and lower edges may be smaller."""
    return -(-height // TILE), -(-width // TILE)


def strips(rows: int, columns: int) -> list[slice]:
    """The rows of tiles, in parts to share among threads."""
    return threads.spans(rows, max(1, _TILES_AT_ONCE // columns, rows // 16))


def strip_of(picture: np.ndarray, rows: slice) -> np.ndarray:
    return plain(picture[TILE * rows.start : TILE * rows.stop])


def feature_distance(original: np.ndarray, received: np.ndarray) -> float:
    """In levels of 255, between two (H, W, 3) uint8 pictures."""
    return float(_distances(original, received, 0.0, True).max())


def tile_distances(original: np.ndarray, received: np.ndarray, least: np.ndarray | float = 0.0) -> np.ndarray:
    """(rows, columns): each tile's distance, or `least` if that is more. A higher `least` saves time."""
    return _distances(original, received, least, False)


def largest_errors(original: np.ndarray, received: np.ndarray, side: int) -> np.ndarray:
    """(rows, columns, 3): the largest pixel error in each square. That of a tile bounds its distance."""
    errors = np.maximum(original, received)
    errors -= np.minimum(original, received)
    return by_squares(np.maximum, errors, side)


def by_squares(operation: np.ufunc, values: np.ndarray, side: int, dtype: type | None = None) -> np.ndarray:
    """Reduce each square of the first two axes to one value."""
    rows = [operation.reduce(values[top : top + side], dtype=dtype) for top in range(0, len(values), side)]
    return operation.reduceat(np.array(rows), range(0, values.shape[1], side), 1)


def _distances(
    original: np.ndarray, received: np.ndarray, least: np.ndarray | float, worst_only: bool
) -> np.ndarray:
    rows, columns = grid(*original.shape[:2])
    distances = np.full((rows, columns), least, float)

    def compare(some: slice) -> None:
        first, second = strip_of(original, some), strip_of(received, some)
        bounds = largest_errors(first, second, TILE).ravel()
        _raise(distances[some], first, second, bounds, np.argsort(~bounds), worst_only)

    threads.each(compare, strips(rows, columns))
    return distances


@kernel
def _raise(
    distances: np.ndarray,
    original: np.ndarray,
    received: np.ndarray,
    bounds: np.ndarray,
    order: np.ndarray,
    worst_only: bool,
) -> None:
    """Raise each of `distances` to its tile's, going through the tiles' channels in that order."""
    columns, least = distances.shape[1], 0.0
    for place in order:
        row, column, channel = place // 3 // columns, place // 3 % columns, place % 3
        for bright in (False, True):
            if bounds[place] > max(least, distances[row, column]):
                distances[row, column] = bottleneck(
                    diagram(original, row * TILE, column * TILE, channel, bright),
                    diagram(received, row * TILE, column * TILE, channel, bright),
                    max(least, distances[row, column]),
                )
        least = max(least, distances[row, column] * worst_only)
