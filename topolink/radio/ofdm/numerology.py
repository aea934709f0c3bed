"""The resource grid of each profile. Times are in baseband samples, and frequencies in cycles per sample."""

from dataclasses import dataclass

import numpy as np

FFT_SIZE = 128
CARRIERS = 96
OCCUPANCY = CARRIERS / FFT_SIZE  # the bandwidth over the baseband's sample rate
BINS = np.arange(CARRIERS) - CARRIERS // 2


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

    def pilots(self, symbols: int, first: int = 0) -> np.ndarray:
        """(symbols, CARRIERS) bool: where the scattered pilots lie, from OFDM symbol `first` on."""
        shifts = self.pilot_shift * np.arange(first, first + symbols)[:, None] % self.pilot_spacing
        return np.arange(CARRIERS) % self.pilot_spacing == shifts


VOICE = Numerology("voice", prefix=12, pilot_spacing=12, pilot_shift=5)
WIDE = Numerology("wide", prefix=9, pilot_spacing=24, pilot_shift=7)
PROFILES = {each.name: each for each in (VOICE, WIDE)}
