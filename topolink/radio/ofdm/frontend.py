"""Baseband <-> what a sound card or an SDR carries: audio, or I and Q, at any sample rate."""

from dataclasses import dataclass

import numpy as np
import soxr

from topolink.settings import check_number

from . import cells
from .numerology import CARRIERS, OCCUPANCY, VOICE, WIDE, Numerology

VOICE_BAND_HZ = (300, 2700)
NOISE_BANDWIDTH_HZ = 2500  # in which the SNR of audio is stated
_VOICE_RATES = (6000, 768_000)
_MOST_OVERSAMPLING = 10_000


@dataclass(frozen=True)
class Frontend:
    numerology: Numerology
    sample_rate: float
    bandwidth_hz: float
    centre_hz: float = 0  # of carrier 0; audio has one, and I and Q have none

    @classmethod
    def voice(cls, sample_rate: float) -> "Frontend":
        check_number("the sample rate of audio", sample_rate, *_VOICE_RATES)
        low, high = VOICE_BAND_HZ
        return cls(VOICE, sample_rate, high - low, (low + high) / 2 + (high - low) / CARRIERS / 2)

    @classmethod
    def wide(cls, sample_rate: float, bandwidth_hz: float | None = None) -> "Frontend":
        """By default the signal is as wide as the sample rate allows."""
        check_number("sample_rate", sample_rate, 100, 1e9)
        widest = OCCUPANCY * sample_rate
        bandwidth_hz = widest if bandwidth_hz is None else bandwidth_hz
        check_number("bandwidth_hz", bandwidth_hz, widest / _MOST_OVERSAMPLING, widest)
        return cls(WIDE, sample_rate, bandwidth_hz)

    @property
    def is_audio(self) -> bool:
        return self.centre_hz > 0

    @property
    def baseband_rate(self) -> float:
        return self.bandwidth_hz / OCCUPANCY

    @property
    def carrier_gain_db(self) -> float:
        """Es/N0 less the SNR as users state it: for audio in 2,500 Hz, and else in the signal's bandwidth."""
        return float(10 * np.log10(NOISE_BANDWIDTH_HZ / self.bandwidth_hz)) if self.is_audio else 0.0

    def up(self, baseband: np.ndarray) -> np.ndarray:
        """(n,) complex64 -> float32 audio, or complex64, with the same envelope."""
        samples = resampled(baseband, self.baseband_rate, self.sample_rate)
        return (
            cells.shifted(samples, self.centre_hz / self.sample_rate).real.copy()
            if self.is_audio
            else samples
        )


class Downconverter:
    """Takes a stream block by block."""

    def __init__(self, frontend: Frontend, channels: int) -> None:
        self._frequency, self._turns = -frontend.centre_hz / frontend.sample_rate, 0.0
        rates = frontend.sample_rate, frontend.baseband_rate
        self._resampler = soxr.ResampleStream(*rates, 2 * channels) if rates[0] != rates[1] else None

    def __call__(self, block: np.ndarray, last: bool = False) -> np.ndarray:
        """(n, channels) of audio or complex -> (m, channels) complex64."""
        if self._frequency:
            block = (
                block * np.exp(2j * np.pi * (self._turns + self._frequency * np.arange(len(block))))[:, None]
            )
            self._turns = (self._turns + self._frequency * len(block)) % 1
        pairs = np.ascontiguousarray(block, np.complex64).view(np.float32)
        return (self._resampler.resample_chunk(pairs, last) if self._resampler else pairs).view(np.complex64)


def resampled(samples: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    """(n,) complex -> (m,) complex64."""
    pairs = samples.astype(np.complex64)[:, None].view(np.float32)
    return (pairs if rate == new_rate else soxr.resample(pairs, rate, new_rate)).view(np.complex64)[:, 0]
