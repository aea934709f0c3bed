"""A count sketch of the pixels: a few signed sums, whose errors estimate the picture's MSE.

Each sum is sent modulo 8 steps. The receiver's own picture tells which multiple of 8 is meant, so three
bits a sum are enough wherever the picture is within 5 dB of its target.
"""

import math
from functools import cache

import numpy as np

from topolink.kernels import kernel

BITS = 3
_LEVELS = 2**BITS
_STEP = 0.85  # in deviations of a sum's error at the target


def wrap(values: np.ndarray) -> bytes:
    """Values, measured in steps, as `BITS` bits each."""
    residues = (np.rint(values) % _LEVELS).astype(np.uint8)
    return np.packbits(np.unpackbits(residues[:, None], axis=1)[:, -BITS:]).tobytes()


def wrapped_size(count: int) -> int:
    return math.ceil(count * BITS / 8)


def differences(wrapped: bytes, values: np.ndarray) -> np.ndarray:
    """The least that each of `values` can differ from the one that was wrapped, in steps."""
    bits = np.unpackbits(np.frombuffer(wrapped, np.uint8), count=BITS * len(values)).reshape(-1, BITS)
    return (values - bits @ 2 ** np.arange(BITS)[::-1] + _LEVELS / 2) % _LEVELS - _LEVELS / 2


def sums(image: np.ndarray, count: int, target_mse: float) -> np.ndarray:
    """(count,) sums in steps, dithered so that their rounding error is the same for every image."""
    dither = np.arange(count) * 0.6180339887 % 1
    return _signed_sums(image.ravel(), count) / (_STEP * math.sqrt(target_mse * image.size / count)) + dither


def estimate_mse(wrapped: bytes, picture: np.ndarray, count: int, target_mse: float) -> float:
    """Unbiased near the target, to a relative error of sqrt(2 / count); at worst 6 dB under it."""
    power = np.square(differences(wrapped, sums(picture, count, target_mse))).mean()
    return max(float(np.interp(power, *_wrapped_powers())) - 1 / 12, 0.02) * _STEP**2 * target_mse


@cache
def _wrapped_powers() -> tuple[np.ndarray, np.ndarray]:
    """The mean squares that wrapping leaves of Gaussian errors, and their variances before it, in steps."""
    variances, orders = np.linspace(0.1, _LEVELS**2 / 10, 64), np.arange(1, 30)[:, None]
    terms = (-1.0) ** orders / orders**2 * np.exp(-2 * (np.pi * orders / _LEVELS) ** 2 * variances)
    return _LEVELS**2 * (1 / 12 + terms.sum(0) / np.pi**2), variances


@kernel
def _signed_sums(pixels: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros(count, np.int64)
    for index in range(len(pixels)):
        # Each size has signs of its own, so that no regular pattern is unlucky at every size.
        mixed = np.uint64(index + (len(pixels) << 32)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bucket = ((mixed >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)
        totals[bucket] += np.int64(pixels[index]) * (np.int64(mixed >> np.uint64(30) & np.uint64(2)) - 1)
    return totals
