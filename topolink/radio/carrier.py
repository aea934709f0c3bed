"""Finding a carrier offset, in radians a symbol. One that the symbols do not clearly show counts as none."""

import numpy as np

_MOST_SYMBOLS, _OVERSAMPLING = 8192, 8
_BLIND_SCORE, _KNOWN_SCORE = 25, 10  # by which a tone must pass the one at 0, in powers of the noise


def blind_offset(heard: np.ndarray) -> float:
    """From square QAM symbols, whose fourth power holds a tone at four times the offset."""
    return _tone(np.square(np.square(heard[:_MOST_SYMBOLS].astype(complex))), _BLIND_SCORE) / 4


def known_offset(heard: np.ndarray, sent: np.ndarray) -> float:
    return _tone(heard * sent.conj(), _KNOWN_SCORE)


def turned_back(symbols: np.ndarray, offset: float) -> np.ndarray:
    return (
        symbols * np.exp(-1j * offset * np.arange(len(symbols))).astype(np.complex64) if offset else symbols
    )


def _tone(samples: np.ndarray, score: float) -> float:
    """The periodogram's peak, refined by a Newton step on the phase."""
    spectrum = abs(np.fft.fft(samples, _OVERSAMPLING << (len(samples) - 1).bit_length()))
    rough = 2 * np.pi * np.fft.fftfreq(len(spectrum))[spectrum.argmax()]
    times, level = np.arange(len(samples)) - (len(samples) - 1) / 2, turned_back(samples, rough)
    if len(samples) < 2 * score or not level.sum():
        return 0.0
    frequency = rough + (times @ level / level.mean()).imag / (times @ times)
    level = turned_back(samples, frequency)
    gain = abs(level.sum()) ** 2 - abs(samples.sum()) ** 2
    return float(frequency) if gain > score * len(level) * level.var() else 0.0
