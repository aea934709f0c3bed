"""Baseband samples -> the cells of the resource grid."""

import numpy as np
from scipy import fft

from .numerology import BINS, CARRIERS, FFT_SIZE, Numerology


def excerpt(samples: np.ndarray, start: int, count: int) -> np.ndarray:
    """(count,) from `start`, with zeros for whatever lies outside the samples."""
    part = np.zeros(count, samples.dtype)
    inside = samples[max(start, 0) : max(start + count, 0)]
    part[max(-start, 0) :][: len(inside)] = inside
    return part


def shifted(samples: np.ndarray, frequency: float) -> np.ndarray:
    """Moved up by so many cycles per sample."""
    return samples * np.exp(2j * np.pi * frequency * np.arange(len(samples))).astype(np.complex64)


def read(numerology: Numerology, samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(symbols, CARRIERS) complex64, from where each symbol's prefix starts, which may be between samples.

    The FFT starts in the middle of the prefix, so that an echo may come early or late.
    """
    bodies = starts + numerology.prefix
    firsts = np.round(bodies - numerology.prefix / 2).astype(int)
    span = excerpt(samples, firsts[0], firsts[-1] - firsts[0] + FFT_SIZE)
    spectra = fft.fft(span[firsts[:, None] - firsts[0] + np.arange(FFT_SIZE)], norm="forward")[:, BINS]
    ramps = np.exp(2j * np.pi * np.outer(bodies - firsts, BINS) / FFT_SIZE) * CARRIERS**0.5
    return (spectra * ramps).astype(np.complex64)


def levelled(values: np.ndarray) -> np.ndarray:
    """Scaled to mean power 1, unless all are 0."""
    power = np.square(abs(values), dtype=float).mean()
    return (values.astype(complex) / (power**0.5 or 1)).astype(np.complex64)
