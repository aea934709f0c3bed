"""The emulated radio channel: impairments (`base`), chained (`chain`), inside one `meter`."""

import math

import numpy as np


def complex_gaussian(count: int, power: float, rng: np.random.Generator) -> np.ndarray:
    """Circular Gaussian noise.

    Args:
        count: How many complex samples.
        power: Their mean power, half of it on each real axis. For an Es/N0: `10 ** (-snr_db / 10)`.
        rng: Source of the noise; the same seed gives the same noise.

    Returns:
        (count,) complex64.
    """
    values = rng.standard_normal(2 * count, np.float32)
    values *= math.sqrt(power / 2)
    return values.view(np.complex64)


def per_symbol(per_slot: np.ndarray, slot: int, count: int) -> np.ndarray:
    """Spread one value per slot over a burst of `count` symbols."""
    return per_slot.repeat(min(slot, count))[:count]
