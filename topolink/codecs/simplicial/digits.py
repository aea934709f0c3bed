"""Numbers as bits, exactly: how many digits each has before and after its point, and those digits."""

import numpy as np
from constriction import stream

_LENGTHS = stream.model.Uniform(32)  # the range of values allows 16 digits before the point, and 26 after
_DIGITS = stream.model.Uniform(10)
_ZERO = ord("0")


def encode(values: np.ndarray, encoder: stream.queue.RangeEncoder) -> None:
    parts = [np.format_float_positional(abs(value)).lstrip("0").split(".") for value in values]
    for side in zip(*parts, strict=True):
        lengths = np.array([len(digits) for digits in side], np.int32)
        encoder.encode(longest := int(lengths.max()), _LENGTHS)
        if longest:
            encoder.encode(lengths, stream.model.Uniform(longest + 1))
        encoder.encode(np.frombuffer("".join(side).encode(), np.uint8).astype(np.int32) - _ZERO, _DIGITS)


def decode(decoder: stream.queue.RangeDecoder, count: int) -> np.ndarray:
    before, after = (_side(decoder, count) for _ in range(2))
    return np.array([float(f"0{whole}.{part}") for whole, part in zip(before, after, strict=True)])


def _side(decoder: stream.queue.RangeDecoder, count: int) -> list[str]:
    longest = decoder.decode(_LENGTHS)
    lengths = decoder.decode(stream.model.Uniform(longest + 1), count) if longest else np.zeros(count, int)
    digits = (decoder.decode(_DIGITS, int(lengths.sum())) + _ZERO).astype(np.uint8).tobytes().decode()
    return [digits[end - length : end] for end, length in zip(lengths.cumsum(), lengths, strict=True)]
