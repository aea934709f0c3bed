"""Echoes that fade on their own: Watterson's HF paths (ITU-R F.520), and the TDL models of 3GPP TR 38.901."""

import json
import math
from pathlib import Path

import numpy as np
from scipy import fft, special

from topolink.settings import DEFAULT_SLOT, check_number

from .base import Impairment

_RAYS = 48  # of each tap; its power is then exponential to within 2%
_KNOTS_PER_CYCLE = 64  # of the largest Doppler shift, between which gains are interpolated
_SIGHT_DOPPLER = 0.7  # of a line of sight, as a share of the largest
_MOST_DELAY, _MOST_DOPPLER = 100_000, 0.002  # samples, and cycles per sample
HF_RATE, CELLULAR_RATE = 3200.0, 1.92e6  # samples a second, which put the carriers 25 Hz and 15 kHz apart


class TappedDelayLine(Impairment):
    """Rayleigh taps of mean power 1 in all. Their gains run on in time from burst to burst."""

    coherence, needs_waveform = DEFAULT_SLOT, True

    def __init__(self, delays: np.ndarray, powers: np.ndarray, doppler: float, sight: bool = False) -> None:
        """Delays are in samples and `doppler` in cycles per sample. With `sight` the first tap is steady."""
        if delays.max() > _MOST_DELAY or doppler > _MOST_DOPPLER:
            raise ValueError(
                f"echoes end at {_MOST_DELAY:,} samples, and the Doppler at {_MOST_DOPPLER} of the rate"
            )
        self._delays, self._amplitudes = delays, np.sqrt(powers / powers.sum())
        self._doppler, self._sight, self._time = doppler, sight, 0

    def spectrum(self, quantiles: np.ndarray) -> np.ndarray:
        """The Doppler shifts at these quantiles, in units of `doppler`. This one is Jakes's."""
        return np.cos(np.pi * quantiles)

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self._time:
            self._draw_rays(rng)
        count, size = len(symbols), fft.next_fast_len(len(symbols) + math.ceil(self._delays.max()) + 64)
        times = np.arange(self._time, self._time + count)
        knots = np.linspace(times[0], times[-1], 2 + int(count * abs(self._shifts).max() * _KNOTS_PER_CYCLE))
        self._time += count
        spectrum, frequencies, received = fft.fft(symbols, size), fft.fftfreq(size), np.zeros(count, complex)
        for delay, shifts, weights in zip(self._delays, self._shifts, self._weights, strict=True):
            gains = np.exp(2j * np.pi * np.outer(knots, shifts)) @ weights
            echo = fft.ifft(spectrum * np.exp(-2j * np.pi * delay * frequencies).astype(np.complex64))
            received += np.interp(times, knots, gains) * echo[:count]
        return received

    def _draw_rays(self, rng: np.random.Generator) -> None:
        shape = (len(self._delays), _RAYS)
        self._shifts = self._doppler * self.spectrum((np.arange(_RAYS) + rng.random(shape)) / _RAYS)
        self._weights = self._amplitudes[:, None] * np.exp(2j * np.pi * rng.random(shape)) / math.sqrt(_RAYS)
        if self._sight:
            self._shifts[0] = _SIGHT_DOPPLER * self._doppler
            self._weights[0] = self._weights[0, 0] / math.sqrt(_RAYS)


class Watterson(TappedDelayLine):
    """Two equal paths with a Gaussian Doppler spectrum, whose `spread_hz` is two standard deviations."""

    def __init__(self, delay_ms: float = 2, spread_hz: float = 1, sample_rate: float = HF_RATE) -> None:
        check_number("delay_ms", delay_ms, 0, 1000)
        check_number("spread_hz", spread_hz, 0, 1000)
        check_number("sample_rate", sample_rate, 100, 1e9)
        super().__init__(
            np.array([0, delay_ms / 1000 * sample_rate]), np.ones(2), spread_hz / 2 / sample_rate
        )

    def spectrum(self, quantiles: np.ndarray) -> np.ndarray:
        return special.ndtri(quantiles)


class _Tdl(TappedDelayLine):
    """`delay_spread_ns` is the RMS, and `doppler_hz` the largest shift."""

    table: str

    def __init__(
        self, delay_spread_ns: float = 300, doppler_hz: float = 100, sample_rate: float = CELLULAR_RATE
    ) -> None:
        check_number("delay_spread_ns", delay_spread_ns, 0, 1e9)
        check_number("doppler_hz", doppler_hz, 0, 1e6)
        check_number("sample_rate", sample_rate, 100, 1e9)
        taps = json.loads((Path(__file__).parent / "data" / "tdl.json").read_bytes())[self.table]
        delays = np.array(taps["delays"]) * delay_spread_ns * 1e-9 * sample_rate
        powers = 10 ** (np.array(taps["powers_db"]) / 10)
        super().__init__(delays, powers, doppler_hz / sample_rate, taps["line_of_sight"])


class TdlA(_Tdl):
    table = "A"


class TdlC(_Tdl):
    table = "C"


class TdlD(_Tdl):
    table = "D"
