"""A coarse picture in a few analog symbols, which needs no bits: it arrives even when they fail.

It is the lowest frequencies, with variances that both ends know, spread evenly over its symbols.
"""

import math
from dataclasses import replace

import numpy as np
import scipy  # its fft loads at the first use
from PIL import Image

from topolink.radio.phy import Segment

from .transform import COLOURS

_SHARE = 50  # it takes one in so many of a burst's analog symbols
_MID_GREY = 128
_COLOUR_VARIANCES, _SLOPE = np.array([1500.0, 120.0, 20.0]), 1.15  # of a frequency of 1, and how they fall
_KEPT_SHARE = 0.4  # of its real numbers are coefficients; fewer of them stand more noise
_MOST_POWER = 1.5  # a picture with more contrast than this is sent with less
_MOST_ERROR = 0.5  # as a share of the variance, for a picture that is worth delivering


def length(analog: int) -> int:
    return analog // _SHARE


def removed_from(segment: Segment) -> Segment:
    count = length(len(segment.symbols))
    return replace(segment, symbols=segment.symbols[count:], snr=segment.snr[count:])


def encode(image: np.ndarray, count: int) -> np.ndarray:
    """(count,) complex64."""
    (rows, columns), where, _, amplitude = _layout(len(image), image.shape[1], count)
    small = np.asarray(Image.fromarray(image).resize((columns, rows), Image.Resampling.BOX))
    coefficients = scipy.fft.dctn(
        (small - np.float32(_MID_GREY)) @ COLOURS.T, axes=(0, 1), norm="ortho"
    ) / math.sqrt(rows * columns)
    values = np.zeros(2 * count)
    values[: len(where)] = coefficients.ravel()[where] * amplitude
    values /= math.sqrt(2 * max(1, np.square(values).mean() / _MOST_POWER))
    return (scipy.fft.dct(values, 4, norm="ortho") * _signs(count)).astype(np.float32).view(np.complex64)


def decode(segment: Segment, height: int, width: int) -> np.ndarray | None:
    """(H, W, 3) uint8; None if the noise leaves too little."""
    if not (count := length(len(segment.symbols))):
        return None
    (rows, columns), where, variance, amplitude = _layout(height, width, count)
    trust = segment.snr[:count] / (1 + segment.snr[:count])
    gain = float(trust.mean()) + 1e-9
    heard = (segment.symbols[:count] * trust).view(np.float32) * (math.sqrt(2) / gain)
    values = scipy.fft.idct(heard * _signs(count), 4, norm="ortho")[: len(where)]
    error = variance / (1 + variance * np.square(amplitude) * gain / (1 - gain + 1e-6))
    if error.sum() > _MOST_ERROR * variance.sum():
        return None
    coefficients = np.zeros((rows, columns, 3))
    coefficients.ravel()[where] = values / amplitude * (1 - error / variance) * math.sqrt(rows * columns)
    small = scipy.fft.idctn(coefficients, axes=(0, 1), norm="ortho") @ COLOURS + _MID_GREY
    picture = Image.fromarray(small.round().clip(0, 255).astype(np.uint8))
    return np.array(picture.resize((width, height), Image.Resampling.BICUBIC))


def _layout(
    height: int, width: int, count: int
) -> tuple[tuple[int, int], np.ndarray, np.ndarray, np.ndarray]:
    """The small picture's shape; and the place, the variance and the amplitude of each coefficient sent."""
    rows = min(height, 1 + math.isqrt(4 * count * height // width))
    columns = min(width, 1 + 4 * count // rows)
    down, along = np.ogrid[:rows, :columns]
    squared = np.square(down * width) + np.square(along * height) + (height * width + 1) // 2
    where = np.argsort((squared[..., None] * np.array([1, 9, 42])).ravel(), kind="stable")  # by variance
    where = where[: math.ceil(2 * count * _KEPT_SHARE)]
    variance = (_COLOUR_VARIANCES * (squared[..., None] / (height * width)) ** -_SLOPE).ravel()[where]
    return (rows, columns), where, variance, variance**-0.25 * math.sqrt(2 * count / np.sqrt(variance).sum())


def _signs(count: int) -> np.ndarray:
    return 1 - 2 * (np.arange(2 * count) ** 2 * 7919 // 104729 % 2)
