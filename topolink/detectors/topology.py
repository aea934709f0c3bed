"""The TDA encoder: a picture's topology as a few numbers, at the same small cost for any size."""

import numpy as np
from PIL import Image

from topolink import tda

_SIDE = 32
_TILE_PLACES = ((0.3, 0.25), (0.5, 0.55), (0.75, 0.8))  # down and along, as shares of the picture


def signature(image: np.ndarray, indices: np.ndarray | None = None) -> np.ndarray:
    """The features of a thumbnail and three full-resolution tiles, each binarised at its median, summed."""
    grey = Image.fromarray(image).convert("L")
    patches = [grey.resize((_SIDE, _SIDE), Image.Resampling.BOX)]
    if min(grey.size) >= 2 * _SIDE:
        for down, along in _TILE_PLACES:
            left, top = int(along * (grey.width - _SIDE)), int(down * (grey.height - _SIDE))
            patches.append(grey.crop((left, top, left + _SIDE, top + _SIDE)))
    stack = np.stack([np.asarray(patch) for patch in patches])
    masks = stack > np.median(stack, (1, 2), keepdims=True)
    return tda.features(masks.astype(np.uint8) * np.uint8(255), indices).sum(0)
