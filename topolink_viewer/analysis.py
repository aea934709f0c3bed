"""What only the holder of the original can show: where the error lies, and both pictures' topology."""

import numpy as np
from PIL import Image

from topolink import tda

from .schemas import Topology

_MAP_SIDE = 1024
_THUMBNAIL_SIDE = 96
_FILTRATION = "radial(2,2)"


def error_map(original: np.ndarray, received: np.ndarray) -> np.ndarray:
    """(h, w) uint8: the RMS error of each pixel, or of each square patch of a large picture."""
    difference = np.subtract(original, received, dtype=np.int16)
    squares = np.einsum("yxc,yxc->yx", difference, difference, dtype=np.float32)
    patches = Image.fromarray(squares).reduce(-(-max(squares.shape) // _MAP_SIDE))
    return np.sqrt(np.asarray(patches) / 3).round().astype(np.uint8)


def topology(image: np.ndarray, original: np.ndarray | None = None) -> Topology:
    """A reconstruction is cut at its original's median, so that the two can be compared."""
    grey = _thumbnail(image)
    bright = grey > np.median(grey if original is None else _thumbnail(original))
    diagram = next(each for each in tda.diagrams(bright * np.uint8(255)) if each.name == _FILTRATION)
    components, holes = ((bars / diagram.ceiling).round(3).tolist() for bars in diagram.bars)
    return Topology(components=components, holes=holes)


def _thumbnail(image: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(image).convert("L").reduce(-(-max(image.shape) // _THUMBNAIL_SIDE)))
