"""A linear MMSE equaliser for steady echoes that outlast the prefix, such as a room's."""

import numpy as np
from scipy import fft, ndimage

from . import cells, modulator
from .frontend import resampled
from .numerology import Numerology

_LAGS = np.arange(-64, 576)  # samples at which echoes are sought
_SMOOTHING = 31  # lags, over which their power is averaged
_LEAST_ECHO = 0.05  # the share of the response's energy beyond the prefix, from which this is worth trying
_FEWEST_SYMBOLS = 48


def equalised(
    numerology: Numerology, samples: np.ndarray, starts: np.ndarray, known: np.ndarray
) -> np.ndarray | None:
    """(symbols, CARRIERS) cells as `cells.read` gives them, but equalised; None if there are no such echoes.

    `known` has the cells that are known, as sent, and 0 for the others.
    """
    if len(starts) < _FEWEST_SYMBOLS:
        return None
    reference = modulator.plain(numerology, known)
    size = fft.next_fast_len(len(reference) + 2 * len(_LAGS))
    clock = (starts[-1] - starts[0]) / (len(starts) - 1) / numerology.period
    heard = cells.excerpt(resampled(cells.excerpt(samples, round(starts[0]), size), clock, 1), 0, size)
    # The echoes are steady only once the clock error and the last of the carrier offset are gone.
    tone = abs(fft.fft(heard[: len(reference)] * reference.conj(), 8 * size))
    spectrum = fft.fft(cells.shifted(cells.levelled(heard), -tone.argmax() / len(tone)))

    correlation = fft.ifft(spectrum * fft.fft(reference, size).conj()) / np.vdot(reference, reference).real
    noise = np.square(abs(correlation[_LAGS[-1] :][: 4 * len(_LAGS)])).mean()
    power = ndimage.uniform_filter1d(np.square(abs(correlation[_LAGS])), _SMOOTHING)
    trust = np.clip(1 - noise / (power + 1e-30), 0, 1)
    response = np.zeros(size, np.complex64)
    response[_LAGS] = correlation[_LAGS] * trust
    energy = np.square(abs(response[_LAGS]))
    if energy[abs(_LAGS) > numerology.prefix].sum() <= _LEAST_ECHO * energy.sum():
        return None

    received = ndimage.uniform_filter1d(np.square(abs(spectrum)) / size, size // len(_LAGS) // 2, mode="wrap")
    taps = fft.fft(response).conj() / (received + noise * trust.sum())  # and the error of the response
    return cells.read(numerology, fft.ifft(spectrum * taps), np.arange(len(starts)) * numerology.period)
