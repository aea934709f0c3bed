"""The feature distance of two pictures: the largest bottleneck distance between their tiles' diagrams.

Each 32x32 tile has, for each channel, a diagram of its dark spots and one of its bright spots. At a distance
of E, no spot, stroke or hole that stands out by more than 2 E has vanished or appeared.
"""

import numpy as np

from topolink.kernels import kernel, plain

from .grey_diagrams import bottleneck, diagram

TILE = 32


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of tiles. Those at the right and lower edges may be smaller."""
    return -(-height // TILE), -(-width // TILE)


def tile_of(picture: np.ndarray, tile: int) -> np.ndarray:
    """The pixels of a tile. Tiles are numbered row by row."""
    row, column = divmod(tile, grid(*picture.shape[:2])[1])
    return picture[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]


def feature_distance(original: np.ndarray, received: np.ndarray) -> float:
    """In levels of 255, between two (H, W, 3) uint8 pictures."""
    return float(
        _distances(plain(original), plain(received), np.zeros(grid(*original.shape[:2])), True).max()
    )


def tile_distances(original: np.ndarray, received: np.ndarray, least: np.ndarray | float = 0.0) -> np.ndarray:
    """(rows, columns): each tile's distance, or `least` if that is more. A higher `least` saves time."""
    return _distances(
        plain(original), plain(received), np.full(grid(*original.shape[:2]), least, float), False
    )


def largest_errors(original: np.ndarray, received: np.ndarray, side: int) -> np.ndarray:
    """(rows, columns, 3): the largest pixel error in each square. That of a tile bounds its distance."""
    return _largest_errors(plain(original), plain(received), side)


@kernel
def _largest_errors(original: np.ndarray, received: np.ndarray, side: int) -> np.ndarray:
    height, width, channels = original.shape
    largest = np.zeros((-(-height // side), -(-width // side), channels), np.int32)
    for y in range(height):
        for column in range(largest.shape[1]):
            for channel in range(channels):
                most = largest[y // side, column, channel]
                for x in range(column * side, min(width, (column + 1) * side)):
                    most = max(
                        most, abs(np.int32(original[y, x, channel]) - np.int32(received[y, x, channel]))
                    )
                largest[y // side, column, channel] = most
    return largest


@kernel
def _distances(
    original: np.ndarray, received: np.ndarray, distances: np.ndarray, worst_only: bool
) -> np.ndarray:
    """Raise each of `distances` to its tile's."""
    bounds = _largest_errors(original, received, TILE)
    _, columns, channels = bounds.shape
    least = 0.0
    for place in np.argsort(-bounds.ravel()):
        (row, column), channel = divmod(place // channels, columns), place % channels
        if bounds[row, column, channel] <= max(least, distances[row, column]):
            continue
        down, along = slice(row * TILE, (row + 1) * TILE), slice(column * TILE, (column + 1) * TILE)
        for bright in (False, True):
            distances[row, column] = bottleneck(
                diagram(original[down, along, channel].copy(), bright),
                diagram(received[down, along, channel].copy(), bright),
                max(least, distances[row, column]),
            )
        if worst_only:
            least = distances[row, column]
    return distances
