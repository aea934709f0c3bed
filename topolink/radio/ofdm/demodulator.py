"""Baseband samples and a lock -> a packet's data cells, each with its SNR."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from . import cells, echoes, estimation, tracking
from .acquisition import Lock
from .interference import without_clicks, without_tones
from .numerology import Numerology
from .packet import PacketFormat
from .tuning import retuned

_LONGEST_PIECE = 1024  # OFDM symbols that share one channel estimate


@dataclass(frozen=True)
class Demodulated:
    data: np.ndarray  # (capacity,) complex64, equalised
    snr: np.ndarray  # (capacity,) float32, linear; 0 for a cell that was not heard
    snr_db: float  # Es/N0 of what was heard, before fading; interference and distortion count as noise
    heard: float  # the share of the packet's OFDM symbols
    end: int  # the sample after the last of them


def demodulate(packet: PacketFormat, samples: np.ndarray, lock: Lock, slip: int = 0) -> Demodulated:
    """From (n,) complex64 at any level. So many samples as `slip` may have been dropped or added."""
    numerology = packet.numerology
    samples = without_tones(without_clicks(cells.levelled(samples)))
    samples = retuned(numerology, cells.shifted(samples, -lock.frequency))
    known = packet.grid(lock.header, lock.symbols)
    symbols, snr = np.zeros_like(known), np.zeros(known.shape, np.float32)
    powers, end = np.zeros((lock.symbols, 2)), lock.time + packet.head_symbols * numerology.period
    for rows, starts, heard in _readings(
        numerology, samples, known, tracking.track(packet, samples, lock, slip)
    ):
        channel, kept = _estimate(numerology, heard, known[rows], rows[0], 2 * tracking.block_symbols(packet))
        values, quality = channel.equalise(heard)
        kept &= np.log1p(quality).sum(1) > np.log1p(snr[rows]).sum(1)
        symbols[rows[kept]], snr[rows[kept]] = values[kept], quality[kept]
        powers[rows[kept]] = np.c_[
            np.square(abs(channel.gains)).mean(1), channel.loss * channel.noise.mean(1)
        ][kept]
        end = max(end, round(starts[kept].max(initial=0)) + numerology.period)
    is_data, is_heard = packet.is_data(lock.symbols), snr.any(1)
    snr_db = 10 * math.log10(powers[:, 0].sum() / powers[:, 1].sum()) if is_heard.any() else -math.inf
    data = (symbols * packet.scrambler(lock.header, lock.symbols).conj())[is_data]
    return Demodulated(data, snr[is_data], snr_db, float(is_heard.mean()), end)


def _readings(
    numerology: Numerology, samples: np.ndarray, known: np.ndarray, runs: list[tracking.Run]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows of the grid, their starts and their cells. A row may come several times; its best one counts."""
    for run in runs:
        for part in np.array_split(np.arange(len(run.starts)), -(-len(run.starts) // _LONGEST_PIECE)):
            rows, starts = run.first + part, run.starts[part]
            yield rows, starts, cells.levelled(cells.read(numerology, samples, starts))
            if (equalised := echoes.equalised(numerology, samples, starts, known[rows])) is not None:
                yield rows, starts, cells.levelled(equalised)


def _estimate(
    numerology: Numerology, heard: np.ndarray, known: np.ndarray, first: int, margin: int
) -> tuple[estimation.ChannelEstimate, np.ndarray]:
    """The channel, and which symbols belong to the run. Up to `margin` at each end may not."""
    rough = estimation.estimate(numerology, heard, known, first)
    expected = rough.gains * known
    agreement = ((heard - expected / 2) * expected.conj()).real.sum(1)
    totals = np.r_[0, agreement.cumsum()]
    margin = min(margin, (len(heard) - 1) // 2)
    start, stop = totals[: margin + 1].argmin(), len(heard) - totals[::-1][: margin + 1].argmax()
    kept = (np.arange(len(heard)) >= start) & (np.arange(len(heard)) < stop)
    return estimation.estimate(numerology, heard, known * kept[:, None], first, rough.noise), kept
