"""Digital and analog symbols <-> the data cells of a packet.

What a good channel needs for a first picture comes early, so that a packet cut short still gives one.
Analog symbols are spread over their cells by a DFT: a large one then makes no peak, and a fade or a dropout
takes a little of each.
"""

import math
from dataclasses import dataclass

import numpy as np

from topolink.radio import spreading

from . import sequences

FIELDS = {"digital": 21, "analog": 21, "early_gain": 8, "late_gain": 8}  # bits in a header
_GAIN_STEP_DB, _UNIT_GAIN, _HIGHEST_GAIN = 0.25, 64, 255  # so that gains run from -16 to 47.75 dB
_EARLY_DIGITAL_PERCENT = 65  # about what the modem's highest code rate needs
_EARLY_ANALOG_PERCENT = 2  # the codec's preview


@dataclass(frozen=True)
class Multiplex:
    """The counts of symbols, and the gains that bring the early and the late analog ones to power 1."""

    digital: int
    analog: int
    early_gain: int
    late_gain: int

    @classmethod
    def of(cls, digital: int, analog: np.ndarray) -> "Multiplex":
        early, late = np.split(analog, [_early(len(analog))])
        return cls(digital, len(analog), _gain(early), _gain(late))

    def combine(self, digital: np.ndarray, analog: np.ndarray) -> np.ndarray:
        """(digital + analog,) complex64 of mean power 1, in the order of the cells."""
        symbols = np.concatenate([digital, analog]).astype(np.complex64)
        for part, gain in self._analog_parts():
            values = symbols[part] * _amplitude(gain)
            if gain == _HIGHEST_GAIN:  # too weak to matter, but the packet's power must stay even
                values += 1
            symbols[part] = spreading.spread_block(values, _phases(len(values)))
        return symbols[self._order()]

    def separate(self, cells: np.ndarray, snr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From equalised cells and their linear SNRs: the digital and then the analog symbols, and theirs."""
        places = self._order().argsort()
        symbols, snr = cells[places], snr[places]
        for part, gain in self._analog_parts():
            values, value_snr = spreading.despread_block(symbols[part], snr[part], _phases(len(snr[part])))
            symbols[part] = (values - (gain == _HIGHEST_GAIN)) / _amplitude(gain)
            snr[part] = value_snr * _amplitude(gain) ** 2
        return symbols, snr

    def _analog_parts(self) -> list[tuple[slice, int]]:
        start, middle, stop = self.digital, self.digital + _early(self.analog), self.digital + self.analog
        parts = [(slice(start, middle), self.early_gain), (slice(middle, stop), self.late_gain)]
        return [(part, gain) for part, gain in parts if part.stop > part.start]

    def _order(self) -> np.ndarray:
        is_late = np.r_[
            np.arange(self.digital) >= self.digital * _EARLY_DIGITAL_PERCENT // 100,
            np.arange(self.analog) >= _early(self.analog),
        ]
        return np.lexsort((sequences.integers("topolink order", len(is_late)), is_late))


def _phases(count: int) -> np.ndarray:
    return sequences.phases("topolink spread", count)


def _early(analog: int) -> int:
    return analog * _EARLY_ANALOG_PERCENT // 100


def _gain(values: np.ndarray) -> int:
    power = np.square(abs(values), dtype=float).sum() / max(len(values), 1)
    steps = round(-10 * math.log10(power + 1e-30) / _GAIN_STEP_DB)
    return min(max(_UNIT_GAIN + steps, 0), _HIGHEST_GAIN)


def _amplitude(gain: int) -> float:
    return 10 ** ((gain - _UNIT_GAIN) * _GAIN_STEP_DB / 20)
