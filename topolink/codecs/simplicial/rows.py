"""A simplex's row: its value, as a level of a ladder, turned into a few points on the unit circle."""

import math
import struct
from bisect import bisect_right
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

# Turns of the circle from one level to the next, for each symbol of a row. Found by a search that
# keeps the levels apart on ladders of 24 to 512 levels, above all in the first four symbols.
TURNS = np.array([1540, 1159, 1868, 203, 612, 1442, 502, 130]) / 4096

_COARSEST = 12  # steps of a twelfth keep a value within about 4%
_MOST_LEVELS, _LONGEST = 512, 1024  # that fineness may ask for, and that the widest range needs
_CONFUSIONS = 0.05  # a rough bound on the share of rows read as another level
_HEADER = struct.Struct("<BHH")


@dataclass(frozen=True)
class Ladder:
    """The values that a row can name: every whole unit up to `exact`, then steps of one part in `exact`."""

    decimals: int  # a unit is 10^-decimals
    exact: int
    levels: int

    @classmethod
    def suited(cls, values: np.ndarray, snr: float, row_symbols: float) -> "Ladder":
        """As fine as rows of so many symbols can tell apart at this linear SNR."""
        decimals = _decimals(values)
        top = float(values.max()) * 10**decimals
        likeness = -row_symbols * math.log1p(math.pi * snr) / 2  # about Bhattacharyya's, of two random rows
        most = math.exp(min(math.log(_CONFUSIONS) - likeness, math.log(_MOST_LEVELS)))
        finer = range(_COARSEST + 1, _MOST_LEVELS)
        exact = _COARSEST + bisect_right(finer, most, key=lambda exact: _levels_for(top, exact))
        return cls(decimals, exact, _levels_for(top, exact))

    def pack(self) -> bytes:
        return _HEADER.pack(*astuple(self))

    @classmethod
    def unpack(cls, bits: bytes) -> tuple["Ladder", bytes]:
        """The ladder at the start of `bits`, and the rest of them."""
        ladder = cls(*_HEADER.unpack(bits[: _HEADER.size].ljust(_HEADER.size, b"\0")))
        if ladder.exact < _COARSEST or not 2 <= ladder.levels <= _LONGEST:
            raise ValueError("the bits received are not a complex")
        return ladder, bits[_HEADER.size :]

    @cached_property
    def units(self) -> np.ndarray:
        """(levels,) each level's value in units."""
        levels = np.arange(self.levels)
        return np.where(
            levels < self.exact, levels, np.rint(self.exact * (1 + 1 / self.exact) ** (levels - self.exact))
        )

    @property
    def values(self) -> np.ndarray:
        return self.units / 10.0**self.decimals

    @cached_property
    def codebook(self) -> np.ndarray:
        """(levels, len(TURNS)) complex64: each level's longest row."""
        return np.exp(2j * np.pi * np.outer(np.arange(self.levels), TURNS)).astype(np.complex64)

    def nearest(self, units: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.units[1:] + self.units[:-1]) / 2, units)

    def rows(self, values: np.ndarray, count: int) -> np.ndarray:
        """(count,) complex64: the first symbol of every row, then the second of each, and so on."""
        columns = np.arange(-(-count // len(values))) % len(TURNS)
        return self.codebook.T[columns][:, self.nearest(values * 10.0**self.decimals)].ravel()[:count]


def fold(per_symbol: np.ndarray, simplices: int) -> np.ndarray:
    """(simplices, len(TURNS)): numbers laid out as by `Ladder.rows`, summed over each row's repeats."""
    padded = np.pad(per_symbol, (0, -len(per_symbol) % (simplices * len(TURNS))))
    return padded.reshape(-1, len(TURNS), simplices).sum(0).T


def _levels_for(top: float, exact: int) -> int:
    if top <= exact:
        return max(2, round(top) + 1)
    return exact + 1 + math.ceil(math.log(top / exact) / math.log1p(1 / exact))


def _decimals(values: np.ndarray) -> int:
    """As many as the values have, but only three digits of the least of them."""
    most = max(0, 2 - math.floor(math.log10(values[values > 0].min(initial=100))))
    return next((d for d in range(most) if np.allclose(values, values.round(d), rtol=1e-9, atol=0)), most)
