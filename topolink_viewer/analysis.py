"""What only the holder of the original can show: where the error lies, and the diagrams of a tile."""

import numpy as np
from PIL import Image

from topolink.kernels import plain
from topolink.tda.feature_distance import tile_distances
from topolink.tda.grey_diagrams import bottleneck, diagram

from .schemas import Diagram, TileDiagrams

_MAP_SIDE = 1024
_CHANNELS = ("red", "green", "blue")
_DISTANCE_STEP = 0.5  # levels; every distance is a multiple of it


def error_map(original: np.ndarray, received: np.ndarray) -> np.ndarray:
    """(h, w) uint8: the RMS error of each pixel, or of each square patch of a large picture."""
    difference = np.subtract(original, received, dtype=np.int16)
    squares = np.einsum("yxc,yxc->yx", difference, difference, dtype=np.float32)
    patches = Image.fromarray(squares).reduce(-(-max(squares.shape) // _MAP_SIDE))
    return np.sqrt(np.asarray(patches) / 3).round().astype(np.uint8)


def worst_tile(original: np.ndarray, received: np.ndarray, feature_distance: float) -> int:
    """The first tile that has the pictures' feature distance. Knowing that spares the other tiles."""
    return int(tile_distances(original, received, max(0.0, feature_distance - _DISTANCE_STEP)).argmax())


def tile_diagrams(original: np.ndarray, received: np.ndarray) -> TileDiagrams:
    """Of two (h, w, 3) uint8 tiles, in the channel where they lie furthest apart."""
    channels = (_compare(channel, plain(original), plain(received)) for channel in range(3))
    return max(channels, key=lambda each: each.distance)


def _compare(channel: int, *tiles: np.ndarray) -> TileDiagrams:
    dark, bright = ([diagram(tile, 0, 0, channel, negative) for tile in tiles] for negative in (False, True))
    original, received = (Diagram(dark=dark[i].tolist(), bright=(255 - bright[i]).tolist()) for i in (0, 1))
    distance = max(bottleneck(*pair, 0.0) for pair in (dark, bright))
    return TileDiagrams(channel=_CHANNELS[channel], distance=distance, original=original, received=received)
