"""The receiving half of the modem."""

import math

import numpy as np

from topolink.radio.modem import ldpc, qam, rates, threshold
from topolink.radio.modem.stream import Stream, check_stretch

MAX_ITERATIONS = 120
MAX_SNR = 1e8  # More changes no LLR, and could overflow.


class Demodulator:
    """Gathers stretches of a `Modulator`'s stream, in any order, until the payload decodes."""

    def __init__(self, n_bytes: int, order: int) -> None:
        self._n_bytes, self._order = n_bytes, order
        self._stream = Stream(n_bytes, order)
        self._llrs = np.zeros(self._stream.shape, np.float32)
        self._decoded: dict[int, bytes] = {}
        self._end = 0

    def add(self, start: int, symbols: np.ndarray, snr: np.ndarray) -> None:
        """Take in the stream from symbol `start`. A stretch that is added again is combined.

        Args:
            start: Place of the first symbol in the stream.
            symbols: (n,) complex64, equalised. Ignored, so it may be NaN, where `snr` is 0.
            snr: (n,) float32, the linear Es/N0 of each symbol.
        """
        check_stretch(start, symbols.size)
        if symbols.ndim != 1 or snr.shape != symbols.shape:
            raise ValueError(
                f"symbols and snr must both have shape (n,), got {symbols.shape} and {snr.shape}"
            )
        if not (snr >= 0).all():
            raise ValueError("snr must not be negative or NaN")
        samples = np.where(snr > 0, symbols, 0).astype(np.complex64).view(np.float32)
        if not np.isfinite(samples).all():
            raise ValueError("symbols must be finite wherever snr is above 0")
        sample_snr = np.minimum(snr, MAX_SNR).astype(np.float32).repeat(2)
        for part, index, scrambler in self._stream.chunks(start, symbols.size):
            llrs = qam.demap(samples[part], sample_snr[part], self._stream.points)
            llrs *= 1 - 2 * scrambler.astype(np.float32)
            np.add.at(self._llrs.reshape(-1), index.ravel(), llrs.ravel())
        self._end = max(self._end, start + symbols.size)

    def decode(self) -> bytes | None:
        """The payload if every CRC passes. Stops at the first block that fails, and keeps those before it."""
        blocks = self._stream.blocks
        for index in range(len(self._decoded), blocks.number):
            if self._information(index).sum() * self._stream.size < blocks.bits - math.sqrt(blocks.bits):
                return None
            bits = ldpc.decode(self._llrs[index], self._stream.shifts, MAX_ITERATIONS)
            data = None if bits is None else blocks.unseal(np.packbits(bits).tobytes())
            if data is None:
                return None
            self._decoded[index] = data
        return b"".join(self._decoded.values())[: self._n_bytes]

    def symbols_wanted(self, snr_db: float, *, fading: bool = False) -> int:
        """After a failed decode: how many further symbols at this SNR make success about 90% likely."""
        stream, graph = self._stream, self._stream.graph
        fresh = rates.symbols_needed(self._n_bytes, self._order, snr_db, fading=fading)
        levels = qam.level_information(stream.points, rates.clamp_snr(snr_db), fading)
        pending = [self._information(index) for index in range(len(self._decoded), stream.blocks.number)]
        if not pending:
            return 1
        held = threshold.to_strength(min(pending, key=np.sum))
        ideal = threshold.steps_needed(graph, levels, 0, np.zeros_like(held)) * stream.symbols_per_step
        # Finite blocks need more than the prediction, by the same factor as in a first transmission.
        start = self._end / stream.symbols_per_step
        missing = threshold.steps_needed(graph, levels, start, held) * stream.symbols_per_step
        spare = max(fresh - ideal, 0) * (1 if missing > fresh / 1000 else 0.7)
        return math.ceil(max(missing + spare, fresh * (0.005 + 1.5 / math.sqrt(stream.blocks.bits))))

    def _information(self, block: int) -> np.ndarray:
        """(columns,): the mean information that a bit of each column has gathered."""
        llrs = self._llrs[block]
        heard = llrs.any(axis=1)
        information = np.zeros(len(llrs))
        information[heard] = qam.bit_information(llrs[heard]).mean(axis=1)
        return information
