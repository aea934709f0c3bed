"""The sending half of the modem."""

import numpy as np

from topolink.radio.modem import ldpc
from topolink.radio.modem.stream import Stream, check_segment


class Modulator:
    """Turns a payload into one endless, deterministic stream of symbols with `order` bits each."""

    def __init__(self, payload: bytes, order: int) -> None:
        self._stream = stream = Stream(len(payload), order)
        self._words = np.empty(stream.shape, np.uint8)
        length = stream.blocks.data_bytes
        for index, word in enumerate(self._words):
            bits = stream.blocks.seal(bytes(payload[index * length : (index + 1) * length]))
            word[:] = ldpc.encode(bits.reshape(-1, stream.size), stream.shifts)

    def symbols(self, start: int, count: int) -> np.ndarray:
        """(count,) complex64: the stream from symbol `start`. Its expected power is 1."""
        check_segment(start, count)
        samples = np.empty(2 * count, np.float32)
        for part, index, scrambler in self._stream.chunks(start, count):
            labels = np.zeros(index.shape[1], np.uint8)
            for bits in self._words.take(index) ^ scrambler:
                labels = 2 * labels + bits
            samples[part] = self._stream.points.take(labels)
        return samples.view(np.complex64)
