"""What the transmitter expects of the channel, and what bits and analog symbols are then worth."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from . import modem

ANALOG_RANGE_DB = (-30, 60)
# Shares of a budget that are held back for parity. More of them loses fewer pictures, and lowers the PSNR.
_SPARE_SHARE, _SHORT_SPARE, _FADING_SPARE, _MOST_SPARE = 0.012, 3, 0.75, 0.6
_LONG_CODE_MARGIN_DB, _SHORT_CODE_MARGIN_DB = 0.35, 35.0  # the second over the root of the symbols


@dataclass(frozen=True)
class LinkEstimate:
    snr_db: float
    fading: bool = False
    margin_db: float = 0.0  # bits are protected for an SNR this much lower
    slot: int = 1  # symbols that fade together
    one_shot: bool = False  # bits must then fail less than once in a hundred transfers, not once in ten

    @cached_property
    def order(self) -> int:
        """Bits per QAM symbol."""
        return modem.choose_order(self.snr_db - self.margin_db, fading=self.fading)

    def symbols_for(self, n_bytes: int) -> int:
        needed = partial(modem.symbols_needed, n_bytes, self.order, fading=self.fading)
        usual = needed(self.snr_db - self.margin_db)
        return needed(self._sure_db(usual)) if self.one_shot else usual

    def bytes_in(self, symbols: int) -> int:
        """The longest message that so many symbols carry."""
        lengths = range(1, symbols * self.order // 8 + 1)
        return bisect_right(lengths, symbols, key=self.symbols_for)

    @cached_property
    def analog_snr(self) -> float:
        """The steady linear SNR that leaves an analog value with the same mean error as this channel does."""
        powers = -np.log((np.arange(64) + 0.5) / 64) if self.fading else np.ones(1)
        error = np.mean(1 / (1 + powers * 10 ** (np.clip(self.snr_db, *ANALOG_RANGE_DB) / 10)))
        return float(1 / error - 1)

    @property
    def analog_snr_db(self) -> int:
        """`analog_snr` as the whole number that both ends schedule by."""
        return round(10 * math.log10(self.analog_snr))

    def _sure_db(self, symbols: int) -> float:
        return (
            self.snr_db
            - self.margin_db
            - _LONG_CODE_MARGIN_DB
            - _SHORT_CODE_MARGIN_DB / math.sqrt(symbols + 1)
        )

    def spare(self, symbols: int) -> int:
        """How many of `symbols` to hold back for parity, when bits would otherwise fill them all."""
        share = _SPARE_SHARE + _SHORT_SPARE / math.sqrt(symbols + 1)
        if self.fading:
            share += _FADING_SPARE * math.sqrt(min(1, self.slot / (symbols + 1)))
        return round(symbols * min(share, _MOST_SPARE))
