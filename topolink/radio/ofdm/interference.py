"""Removing interference: clicks and static, and steady tones such as a whistle, hum or a spike at 0 Hz."""

import numpy as np
from scipy import fft, ndimage

_FRAME = 2048  # samples; a bin is a sixteenth of the carrier spacing
_STEADY_FRAMES, _NEARBY_BINS = 7, 65
_PROMINENCE = 8  # times the mean power of the nearby bins
_NOTCH_BINS = 5
_LOUDEST = 6  # times the mean amplitude in a frame; the signal, its fades and noise stay below it


def without_clicks(samples: np.ndarray) -> np.ndarray:
    """(n,) complex64 -> the same, with outliers clipped."""
    amplitude = abs(samples)
    limit = _LOUDEST * ndimage.uniform_filter1d(amplitude, _FRAME)
    return samples * np.divide(limit, amplitude, np.ones_like(limit), where=amplitude > abs(limit))


def without_tones(samples: np.ndarray) -> np.ndarray:
    """(n,) complex64 -> the same."""
    if len(samples) < 2 * _FRAME:
        return samples
    hop, window = _FRAME // 2, np.hanning(_FRAME + 1)[:-1].astype(np.float32)
    padded = np.pad(samples, (hop, hop + -len(samples) % hop))
    spectra = fft.fft(np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::hop] * window)
    power = ndimage.uniform_filter1d(np.square(abs(spectra), dtype=float), _STEADY_FRAMES, axis=0)
    nearby = ndimage.uniform_filter1d(power, _NEARBY_BINS, mode="wrap")
    is_tone = ndimage.maximum_filter1d(power > _PROMINENCE * nearby, _NOTCH_BINS, mode="wrap")
    tones = fft.ifft(spectra * is_tone)  # Hann windows that overlap by half add up to 1
    return samples - (tones[:-1, hop:] + tones[1:, :hop]).ravel()[: len(samples)]
