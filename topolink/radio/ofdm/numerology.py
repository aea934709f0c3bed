"""The resource grid of each profile. Times are in baseband samples, and frequencies in cycles per sample."""

import math
from dataclasses import dataclass

import numpy as np

FFT_SIZE = 128
CARRIERS = 96
OCCUPANCY = CARRIERS / FFT_SIZE  # the bandwidth over the baseband's sample rate
BINS = np.arange(CARRIERS) - CARRIERS // 2
MOST_CLOCK_ERROR = 1e-3
_DISTORTION = 10 ** (-26 / 10)  # of the peak limit and the filters, relative to the signal
_ESTIMATION_LOSS_DB = 0.1


@dataclass(frozen=True)
class Numerology:
    name: str
    prefix: int  # samples of cyclic prefix: the longest echo that does no harm
    pilot_spacing: int  # carriers between the pilots of one OFDM symbol
    pilot_shift: int  # carriers by which they move from one symbol to the next

    @property
    def period(self) -> int:
        """The samples of one OFDM symbol."""
        return FFT_SIZE + self.prefix

    @property
    def data_carriers(self) -> int:
        return CARRIERS - CARRIERS // self.pilot_spacing

    def pilots(self, symbols: int, first: int = 0) -> np.ndarray:
        """(symbols, CARRIERS) bool: where the scattered pilots lie, from OFDM symbol `first` on."""
        shifts = self.pilot_shift * np.arange(first, first + symbols)[:, None] % self.pilot_spacing
        return np.arange(CARRIERS) % self.pilot_spacing == shifts


VOICE = Numerology("voice", prefix=12, pilot_spacing=12, pilot_shift=5)
WIDE = Numerology("wide", prefix=9, pilot_spacing=24, pilot_shift=7)
PROFILES = {each.name: each for each in (VOICE, WIDE)}


def channel_uses(samples: int) -> int:
    """The bandwidth times the duration."""
    return math.ceil(samples * OCCUPANCY)


def effective_snr_db(snr_db: float) -> float:
    """The Es/N0 that equalised cells have on a steady channel of this one."""
    return -10 * math.log10(10 ** (-snr_db / 10) + _DISTORTION) - _ESTIMATION_LOSS_DB
