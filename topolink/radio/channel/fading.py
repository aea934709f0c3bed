"""Flat fading of mean power 1: in blocks, or running on in time by its Doppler."""

import math

import numpy as np

from topolink.settings import DEFAULT_SLOT, check_number

from . import complex_gaussian, per_symbol
from .base import Impairment

_PATHS = 64  # of Clarke's model; the gain's power is then exponential to within 2%
_SAMPLES_PER_CYCLE = 128  # of the Doppler, between which gains are interpolated
_COHERENT_CYCLES = 0.02  # over which a gain's mean squared change stays 25 dB below its power


class Rician(Impairment):
    """A line of sight `k_db` above the scattered power.

    Without a `doppler` each slot draws its own gain. With it, in cycles per symbol (the Doppler frequency
    over the symbol rate), the scattered part has Jakes's spectrum and runs on from burst to burst.
    """

    def __init__(self, k_db: float = 6, doppler: float | None = None) -> None:
        check_number("k_db", k_db, -math.inf, 60)
        self._scattered, self._doppler = 1 / (1 + 10 ** (k_db / 10)), doppler
        self.coherence, self._time = DEFAULT_SLOT, 0
        if doppler is not None:
            check_number("doppler", doppler, 1e-9, 0.01)
            self.coherence = min(DEFAULT_SLOT, math.ceil(_COHERENT_CYCLES / doppler))

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        count = len(symbols)
        if self._doppler:
            gains, span = self._running(count, self._doppler, rng), 1
        else:
            gains, span = complex_gaussian(-(-count // self.slot), 1.0, rng), self.slot
        self.gains = gains * math.sqrt(self._scattered) + math.sqrt(1 - self._scattered)
        return symbols * per_symbol(self.gains, span, count)

    def _running(self, count: int, doppler: float, rng: np.random.Generator) -> np.ndarray:
        """A sum of paths with random phases, which arrive from all around."""
        if not self._time:
            self._shifts = doppler * np.cos(np.pi * (np.arange(_PATHS) + rng.random(_PATHS)) / _PATHS)
            self._phases = rng.random(_PATHS)
        step = max(1, int(1 / (_SAMPLES_PER_CYCLE * doppler)))
        times = np.arange(self._time, self._time + count)
        knots = np.arange(self._time // step, times[-1] // step + 2) * step
        self._time += count
        paths = zip(self._shifts, self._phases, strict=True)
        gains = sum(np.exp(2j * np.pi * (shift * knots + phase)) for shift, phase in paths)
        return np.interp(times, knots, gains / math.sqrt(_PATHS)).astype(np.complex64)


class Rayleigh(Rician):
    """No line of sight."""

    def __init__(self, doppler: float | None = None) -> None:
        super().__init__(-math.inf, doppler)


class LevelledRayleigh(Rayleigh):
    """Each burst's gains are scaled so that the SNR holds after fading, as in the SC-TDA-HARQ paper."""

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        faded = super().__call__(symbols, rng)
        level = np.sqrt(np.square(abs(faded)).mean() + 1e-30)
        self.gains = self.gains / level
        return faded / level
