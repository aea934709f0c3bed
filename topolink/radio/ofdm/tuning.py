"""Following a carrier that drifts, by the turn of phase between each cyclic prefix and its original."""

import numpy as np
from scipy import ndimage

from .numerology import FFT_SIZE, Numerology

_STEP_SYMBOLS, _STEPS_AVERAGED = 32, 5
_CLEAR = 4  # standard errors by which the prefixes must stand out
_SIGNIFICANT = 2.5  # and by which their turn must differ from none


def retuned(numerology: Numerology, samples: np.ndarray) -> np.ndarray:
    """(n,) complex64 without what is left of their carrier offset, up to half the carrier spacing."""
    period, step = numerology.period, _STEP_SYMBOLS * numerology.period
    turns = samples[FFT_SIZE:] * samples[:-FFT_SIZE].conj()
    folded = np.pad(turns, (0, -len(turns) % step)).reshape(-1, _STEP_SYMBOLS, period).sum(1, dtype=complex)
    folded = ndimage.uniform_filter(folded, (_STEPS_AVERAGED, numerology.prefix), mode=("constant", "wrap"))
    folded -= folded.mean(1, keepdims=True)  # a tone or a long echo is alike at every place in the symbol
    peaks = np.take_along_axis(folded, abs(folded).argmax(1)[:, None], 1)[:, 0]
    variance = np.median(np.square(abs(folded)), 1) + 1e-30
    is_clear = np.square(abs(peaks)) > _CLEAR**2 * variance
    if len(peaks) < _STEPS_AVERAGED or not is_clear.any():
        return samples
    trust = np.clip(1 - _SIGNIFICANT**2 * variance / (np.square(peaks.imag) + 1e-30), 0, 1)
    offsets, times = trust * np.angle(peaks) / FFT_SIZE, (np.arange(len(peaks)) + 0.5) * step
    radians = np.interp(np.arange(len(samples)), times[is_clear], offsets[is_clear]).cumsum()
    return samples * np.exp(-1j * radians).astype(np.complex64)
