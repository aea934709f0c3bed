"""The receiving half of the modem."""

import math

import numpy as np

from topolink.radio.modem import ldpc, ordered_statistics, qam, rates, threshold
from topolink.radio.modem.stream import Stream, check_segment

PREDICTION_MARGIN = 1.02
LLR_CLIP_BACKOFF, MIN_LLR_CLIP = 2.5, 3.5  # Each failed decode divides the LLR clip level, down to a floor.
MAX_SNR = 1e8  # More changes no LLR, and could overflow.


class Demodulator:
    """Gathers segments of a `Modulator`'s stream, in any order, until the payload decodes."""

    def __init__(self, n_bytes: int, order: int) -> None:
        self._n_bytes, self._order = n_bytes, order
        self._stream = Stream(n_bytes, order)
        self._llrs = np.zeros(self._stream.shape, np.float32)
        self._decoded: dict[int, bytes] = {}
        self._end = 0
        self._failed_at: set[int] = set()  # The ends of the stream at which the decoder ran in vain.

    def add(self, start: int, symbols: np.ndarray, snr: np.ndarray) -> None:
        """Take in the stream from symbol `start`. A segment that is added again is combined.

        Args:
            start: Place of the first symbol in the stream.
            symbols: (n,) complex64, equalised. Ignored, so it may be NaN, where `snr` is 0.
            snr: (n,) float32, the linear Es/N0 of each symbol.
        """
        check_segment(start, symbols.size)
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
        for index in range(len(self._decoded), self._stream.blocks.number):
            data = self._decode_block(index)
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
        held = min(pending, key=np.sum)[graph.schedule]
        per_step = stream.symbols_per_step
        missing = threshold.steps_needed(graph, levels, self._end / per_step, held) * per_step
        # The prediction is for an infinite block: add what a first transmission needs beyond it.
        spare = max(fresh - threshold.steps_needed(graph, levels) * per_step, 0)
        # The reserve doubles with each failure, so that a wrong prediction costs few rounds.
        reserve = (0.002 + 0.35 / math.sqrt(stream.blocks.bits)) * 2 ** min(len(self._failed_at), 8)
        return math.ceil(PREDICTION_MARGIN * missing + spare + fresh * min(reserve, 1))

    def _decode_block(self, index: int) -> bytes | None:
        blocks, shifts, llrs = self._stream.blocks, self._stream.shifts, self._llrs[index]
        if self._information(index).sum() * self._stream.size < blocks.bits - math.sqrt(blocks.bits):
            return None
        # Impulsive noise gives large LLRs of the wrong sign, which parity can correct once they are clipped.
        most = max(qam.MAX_LLR / LLR_CLIP_BACKOFF ** len(self._failed_at), MIN_LLR_CLIP)
        beliefs, converged = ldpc.decode(llrs.clip(-most, most) if self._failed_at else llrs, shifts)
        # The last errors often lie in the parity alone, but only a 32-bit CRC is safe to try on any guess.
        plausible = converged or blocks.family == "long"
        data = blocks.unseal(beliefs.ravel()[: blocks.bits] < 0) if plausible else None
        if data is None and blocks.bits <= ordered_statistics.MAX_BITS:
            bits = ordered_statistics.decode(llrs, beliefs, shifts)
            data = None if bits is None else blocks.unseal(bits)
        if data is None:
            self._failed_at.add(self._end)
        return data

    def _information(self, block: int) -> np.ndarray:
        """(columns,): the mean information that a bit of each column has gathered."""
        llrs = self._llrs[block]
        heard = llrs.any(axis=1)
        information = np.zeros(len(llrs))
        information[heard] = qam.bit_information(llrs[heard]).mean(axis=1)
        return information
