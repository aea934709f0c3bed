"""What each cell of the resource grid carries: preamble, header, pilot or data."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from topolink.radio.modem import Modulator

from . import bitfields, sequences
from .numerology import CARRIERS, Numerology

VERSION = 1  # of everything on the air
PREAMBLE_SYMBOLS = 2
HEAD_STARTS = (0, 72, 264)  # so that no dropout and no late start takes all copies
HEADER_ORDER = 2  # QPSK
PACKET_FIELDS = {"version": 8, "copy": 2, "symbols": 14}  # bits, ahead of the caller's header
MOST_SYMBOLS = 2 ** PACKET_FIELDS["symbols"] - 1


@dataclass(frozen=True)
class PacketFormat:
    """A packet starts with a head: the preamble and the coded header. Copies of it may follow."""

    numerology: Numerology
    header_bytes: int
    header_symbols: int
    head_starts: tuple[int, ...] = (0,)  # OFDM symbols, each a multiple of the pilot spacing

    @property
    def head_symbols(self) -> int:
        return PREAMBLE_SYMBOLS + self.header_symbols

    @property
    def coded_bytes(self) -> int:
        return bitfields.size(PACKET_FIELDS) + self.header_bytes

    def heads(self, symbols: int) -> list[int]:
        """Where the heads start that fit whole. One that does not fit is sent as pilots."""
        return [start for start in self.head_starts if start + self.head_symbols <= symbols]

    def capacity(self, symbols: int) -> int:
        """The data cells in a packet of so many OFDM symbols."""
        in_heads = sum(min(max(symbols - start, 0), self.head_symbols) for start in self.head_starts)
        return (symbols - in_heads) * self.numerology.data_carriers

    def symbols_for(self, cells: int) -> int:
        """The fewest OFDM symbols that hold so many data cells."""
        return bisect_left(range(MOST_SYMBOLS + 1), cells, self.head_symbols, key=self.capacity)

    def is_data(self, symbols: int) -> np.ndarray:
        """(symbols, CARRIERS) bool."""
        cells = ~self.numerology.pilots(symbols)
        for start in self.head_starts:
            cells[start : start + self.head_symbols] = False
        return cells

    def is_header(self) -> np.ndarray:
        """(head_symbols, CARRIERS) bool."""
        cells = ~self.numerology.pilots(self.head_symbols)
        cells[:PREAMBLE_SYMBOLS] = False
        return cells

    def head_scrambler(self) -> np.ndarray:
        """(head_symbols, CARRIERS) complex64, which multiplies the cells of every head."""
        phases = sequences.phases(f"topolink {self.numerology.name}", self.head_symbols * CARRIERS)
        return phases.reshape(-1, CARRIERS)

    def scrambler(self, header: bytes, symbols: int) -> np.ndarray:
        """(symbols, CARRIERS) complex64. It depends on the header, so that no packet passes for another."""
        phases = sequences.phases(f"topolink {header.hex()}", symbols * CARRIERS).reshape(-1, CARRIERS)
        for start in self.heads(symbols):
            phases[start : start + self.head_symbols] = self.head_scrambler()
        return phases

    def head(self, coded: bytes) -> np.ndarray:
        """(head_symbols, CARRIERS) complex64, before scrambling."""
        cells, is_header = np.ones((self.head_symbols, CARRIERS), np.complex64), self.is_header()
        cells[is_header] = Modulator(coded, HEADER_ORDER).symbols(0, int(is_header.sum()))
        return cells

    def grid(self, header: bytes, symbols: int, data: np.ndarray | float = 0) -> np.ndarray:
        """(symbols, CARRIERS) complex64, as sent. `data` has `capacity(symbols)` values."""
        cells = np.ones((symbols, CARRIERS), np.complex64)
        cells[self.is_data(symbols)] = data
        for copy, start in enumerate(self.heads(symbols)):
            fields = bitfields.pack(PACKET_FIELDS, {"version": VERSION, "copy": copy, "symbols": symbols})
            cells[start : start + self.head_symbols] = self.head(fields + header)
        return cells * self.scrambler(header, symbols)
