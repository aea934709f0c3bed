"""Variances as small integers: a level is a quarter of an octave, about 0.75 dB.

Both ends derive one schedule from these tables, so they are built with square roots and
powers of two alone, which IEEE 754 makes the same on every machine.
"""

import numpy as np

from topolink.kernels import kernel

COUNT = 256
UNIT = 40  # the level of variance 1

_ROOT = np.sqrt(np.sqrt(2.0))
_STEPS = np.arange(COUNT) - UNIT
VARIANCE = np.ldexp(np.array([1, _ROOT, np.sqrt(2.0), _ROOT * np.sqrt(2.0)])[_STEPS % 4], _STEPS // 4)
DEVIATION = np.sqrt(VARIANCE)
_EDGES = VARIANCE[:-1] * np.sqrt(_ROOT)


def level_of(variance: np.ndarray | float) -> np.ndarray:
    """The level nearest to each variance."""
    return np.asarray(np.searchsorted(_EDGES, variance))


def variances(levels: np.ndarray) -> np.ndarray:
    """The float32 variance of each level."""
    return look_up(VARIANCE.astype(np.float32), levels)


def deviations(levels: np.ndarray) -> np.ndarray:
    """The float32 standard deviation of each level."""
    return look_up(DEVIATION.astype(np.float32), levels)


def look_up(table: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """`table[levels]`, for which numpy would first widen each uint8 level to eight bytes."""
    found = np.empty(levels.shape, table.dtype)
    _look_up(table, levels.ravel(), found.ravel())
    return found


@kernel
def _look_up(table: np.ndarray, levels: np.ndarray, found: np.ndarray) -> None:
    for index in range(len(levels)):
        found[index] = table[levels[index]]


def linear_snr(snr_db: int) -> float:
    """A whole number of dB as a power ratio, to the nearest level."""
    return float(VARIANCE[np.clip(UNIT + (snr_db * 133 + 50) // 100, 0, COUNT - 1)])
