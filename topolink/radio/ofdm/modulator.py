"""A resource grid -> baseband samples, limited in bandwidth and in peak power."""

import numpy as np
from scipy import fft

from .numerology import BINS, CARRIERS, FFT_SIZE, Numerology

GUARD = 8  # samples at each end of a packet, in which the filter rings out
_OVERSAMPLING = 4  # so that peaks between samples are seen
_ROLL_OFF_CARRIERS = 7  # beyond the outer ones; a steeper filter smears one symbol into the next
_PEAK_DB = 6.6  # above the mean power. Filtering restores about 0.2 dB of what clipping takes.
_CLIPPINGS, _OVERCLIPPING = 6, 1.6


def length(numerology: Numerology, symbols: int) -> int:
    """The samples of a packet of so many OFDM symbols."""
    return symbols * numerology.period + 2 * GUARD


def plain(numerology: Numerology, grid: np.ndarray, oversampling: int = 1) -> np.ndarray:
    """(symbols * period * oversampling,) complex64: each row's inverse FFT behind its cyclic prefix."""
    spectra = np.zeros((len(grid), FFT_SIZE * oversampling), np.complex64)
    spectra[:, BINS] = grid
    bodies = fft.ifft(spectra, norm="forward") / CARRIERS**0.5
    return np.hstack([bodies[:, -numerology.prefix * oversampling :], bodies]).ravel()


def modulate(numerology: Numerology, grid: np.ndarray) -> np.ndarray:
    """(length,) complex64 of mean power 1, whose envelope peaks less than 7 dB above that."""
    count = length(numerology, len(grid))
    samples = np.zeros(fft.next_fast_len(count * _OVERSAMPLING), np.complex64)
    wave = plain(numerology, grid, _OVERSAMPLING)
    samples[GUARD * _OVERSAMPLING :][: len(wave)] = wave
    outside = abs(fft.fftfreq(len(samples)) * FFT_SIZE * _OVERSAMPLING - BINS.mean()) - CARRIERS / 2
    passed = np.square(np.cos(np.pi / 2 * np.clip(outside / _ROLL_OFF_CARRIERS, 0, 1)), dtype=np.float32)
    samples = fft.ifft(fft.fft(samples) * passed)
    for _ in range(_CLIPPINGS):
        peak = _rms(samples[: count * _OVERSAMPLING]) * 10 ** (_PEAK_DB / 20)
        excess = samples * (1 - peak / np.maximum(abs(samples), peak))
        samples -= _OVERCLIPPING * fft.ifft(fft.fft(excess) * passed)
    samples = samples[: count * _OVERSAMPLING : _OVERSAMPLING]
    return samples / _rms(samples)


def _rms(samples: np.ndarray) -> float:
    return float(np.square(abs(samples), dtype=float).mean()) ** 0.5
