"""Which code bits each symbol of the endless stream carries.

Samples go to the blocks in turn. A block's samples come in *steps*: a step sends one column of the graph on
each bit level. The steps of the head are interleaved with each other. After the last step a new *pass*
repeats the code, with every column moved to the next level.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from topolink.radio.modem import qam
from topolink.radio.modem.blocks import cut
from topolink.radio.modem.lifting import choose_shifts
from topolink.radio.modem.protograph import Protograph, protograph

CHUNK_SAMPLES = 8192  # Keeps temporary arrays in cache, however long the segment.


def _hash(values: np.ndarray) -> np.ndarray:
    """31 well-mixed bits of each integer, by the finaliser of SplitMix64."""
    state = (values.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
    state = (state ^ state >> 27) * 0x94D049BB133111EB
    return (state >> 33).astype(np.int64)


@lru_cache(maxsize=256)
def _shifts(graph: Protograph, size: int) -> np.ndarray:
    return choose_shifts(graph.checks, graph.core_rows, size)


class Stream:
    """Everything about a payload's stream that both ends derive from its length and order."""

    def __init__(self, n_bytes: int, order: int) -> None:
        qam.check_order(order)
        self.blocks = cut(n_bytes)
        self.graph = protograph(self.blocks.family, order)
        self.size = self.blocks.bits // self.graph.info_columns
        self.shifts = _shifts(self.graph, self.size)
        self.points = qam.amplitudes(order)
        self.shape = (self.blocks.number, self.graph.schedule.size, self.size)
        self.symbols_per_step = self.blocks.number * self.size / 2

    def chunks(self, start: int, count: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Walk over the samples of `count` symbols from `start`.

        Yields:
            A slice of n of those samples; (levels, n) flat indices of their bits in an array of `shape`;
            and the (levels, n) uint8 bits that scramble them.
        """
        length, levels = self.graph.schedule.shape
        head, size = self.graph.head, self.size
        rotated = np.hstack([np.roll(self.graph.schedule.T, repeat, axis=0) for repeat in range(levels)])
        offsets = _hash(rotated) % size  # So that bits which share a sample do not share a check.
        for first in range(0, 2 * count, CHUNK_SAMPLES):
            part = slice(first, min(first + CHUNK_SAMPLES, 2 * count))
            samples = 2 * start + np.arange(part.start, part.stop)
            place, block = np.divmod(samples, self.blocks.number)
            repeat, place = np.divmod(place % (levels * length * size), length * size)
            in_head = place < head * size
            slow, fast = np.divmod(place, np.where(in_head, head, size))
            step = repeat * length + np.where(in_head, fast, slow)
            bit = offsets.take(step, axis=1) + np.where(in_head, slow, fast)
            bit -= size * (bit >= size)
            index = (block * rotated.shape[1] + rotated.take(step, axis=1)) * size + bit
            yield part, index, qam.label_bits(_hash(samples).astype(np.uint8), levels)


def check_segment(start: int, count: int) -> None:
    if start < 0 or count < 0:
        raise ValueError(f"start and count must not be negative, got {start} and {count}")
