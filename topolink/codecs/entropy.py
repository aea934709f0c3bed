"""The parts of constriction in use. Its submodules are attributes, which `import` cannot reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from constriction import stream

Categorical: TypeAlias = stream.model.Categorical
Uniform: TypeAlias = stream.model.Uniform
RangeEncoder: TypeAlias = stream.queue.RangeEncoder
RangeDecoder: TypeAlias = stream.queue.RangeDecoder

_SHARE_STEPS, _COUNTED_FROM = (
    16,
    8,
)  # of a share's root; and the symbols for each value that pay for their pmf


def bytes_of(coder: RangeEncoder) -> bytes:
    """All that was coded, in big-endian words of four bytes."""
    return coder.get_compressed().astype(">u4").tobytes()


@contextmanager
def decoding(data: bytes, content: str) -> Iterator[RangeDecoder]:
    """A decoder of `bytes_of`. Data that no encoder writes raises a ValueError, which names the `content`."""
    try:
        yield RangeDecoder(np.frombuffer(data + bytes(-len(data) % 4), ">u4").astype(np.uint32))
    except AssertionError as error:  # how constriction reports it
        raise ValueError(f"the bits received are not {content}") from error


def write_counted(symbols: np.ndarray, size: int, coder: RangeEncoder) -> None:
    """Whole numbers below `size`, behind their pmf if there are enough of them."""
    roots = np.ones(size, np.int32)
    if len(symbols) >= _COUNTED_FROM * size:
        counts = np.bincount(symbols, minlength=size)
        roots = np.rint(np.sqrt(counts / counts.max()) * (_SHARE_STEPS - 1)).astype(np.int32)
        coder.encode(roots, Uniform(_SHARE_STEPS))
    coder.encode(symbols.astype(np.int32), _from_roots(roots))


def read_counted(coder: RangeDecoder, count: int, size: int) -> np.ndarray:
    roots = coder.decode(Uniform(_SHARE_STEPS), size) if count >= _COUNTED_FROM * size else np.ones(size)
    return coder.decode(_from_roots(roots), count)


def _from_roots(roots: np.ndarray) -> Categorical:
    return Categorical(np.square(roots) + 0.0625, perfect=False)
