"""Laying a transparent picture over a ground on which it shows."""

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation

_GROUNDS = {"white": 255, "black": 0, "grey": 128}  # in order of preference
_LEAST_CONTRAST = 64  # levels, in some channel, at which an outline shows against the ground
_OUTLINE_PIXELS = 2
_MOST_HIDDEN = 0.02  # share of the outline that a preferred ground may hide beyond what the best one does


def flatten(rgb: Image.Image, alpha: Image.Image) -> tuple[Image.Image, str]:
    """The picture over the ground that hides least of its outline, and that ground's name."""
    opacity = np.asarray(alpha)
    outline = binary_dilation(opacity < 255, iterations=_OUTLINE_PIXELS) & (opacity > 0)
    colours, weights = np.asarray(rgb)[outline], opacity[outline]
    darkest, brightest = colours.min(1), colours.max(1)
    hidden = {
        name: weights[(darkest > level - _LEAST_CONTRAST) & (brightest < level + _LEAST_CONTRAST)].sum()
        for name, level in _GROUNDS.items()
    }
    tolerated = min(hidden.values()) + _MOST_HIDDEN * weights.sum()
    name = next(name for name in _GROUNDS if hidden[name] <= tolerated)
    return Image.composite(rgb, Image.new("RGB", rgb.size, (_GROUNDS[name],) * 3), alpha), name
