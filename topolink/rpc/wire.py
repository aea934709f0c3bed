"""The library's messages as protobuf messages, and back."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from topolink import limits
from topolink.messages import Burst, ChannelState, Estimate, Feedback, Frame, Round, Setup
from topolink.settings import Settings

from .payloads import read_info
from .v1 import link_pb2

CHUNK_BYTES = 1 << 20
_SAMPLE = np.dtype("<c8")


def pack[T](kind: type[T], record: Any) -> T:
    """A dataclass as the protobuf message with the same fields."""
    return kind(**asdict(record, dict_factory=_as_written))


def given(message: Any) -> dict[str, Any]:
    """The fields that a message sets."""
    return {field.name: value for field, value in message.ListFields()}


def write_setup(setup: Setup) -> link_pb2.Setup:
    fields = asdict(setup, dict_factory=_as_written)
    return link_pb2.Setup(**fields.pop("source"), **fields)


def read_setup(message: link_pb2.Setup) -> Setup:
    named = ("transfer_id", "model", "budget", "fading", "unit_gain", "watched")
    plain = {name: getattr(message, name) for name in named}
    return Setup(source=read_info(message), settings=Settings(**given(message.settings)), **plain)


def read_feedback(message: link_pb2.Feedback) -> Feedback:
    return _unpack(Feedback, message, **_verdict(message))


def read_round(message: Any) -> Round:
    return _unpack(Round, message, **_verdict(message))


def pieces(data: bytes) -> Iterator[bytes]:
    """At least one piece, each far below gRPC's limit on a message."""
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data) or 1, CHUNK_BYTES))


def burst_chunks(burst: Burst) -> Iterator[link_pb2.BurstChunk]:
    head: dict[str, Any] = {"frame": asdict(burst.frame), "symbol_count": len(burst.symbols)}
    samples = burst.symbols
    if burst.state:
        head |= {"gain_count": len(burst.state.gains), "noise_power": burst.state.noise_power}
        samples = np.concatenate([samples, burst.state.gains])
    for piece in pieces(samples.astype(_SAMPLE, copy=False).tobytes()):
        yield link_pb2.BurstChunk(data=piece, **head)
        head = {}


def read_bursts(
    requests: Iterator[Any], budget: int, expect: Callable[[int], object] = lambda symbols: None
) -> Iterator[Burst]:
    """Whole bursts from requests that hold chunks. Before each, `expect` hears the symbols so far with it."""
    total = 0
    for request in requests:
        head, most = request.chunk, min(budget, limits.MAX_BURST_SYMBOLS)
        if not head.HasField("frame"):
            raise ValueError("bad burst: its first chunk has no frame")
        if head.symbol_count > most or head.gain_count > head.symbol_count:
            raise ValueError(f"bad burst: its head claims more symbols than the limit of {most:,}")
        expect(total := total + head.symbol_count)
        data, size = bytearray(head.data), (head.symbol_count + head.gain_count) * _SAMPLE.itemsize
        while len(data) < size and (more := next(requests, None)) and not more.chunk.HasField("frame"):
            data += more.chunk.data
        if len(data) != size:
            raise ValueError(f"bad burst: it has {len(data):,} bytes where its head says {size:,}")
        symbols, gains = np.split(np.frombuffer(data, _SAMPLE), [head.symbol_count])
        yield Burst(
            _unpack(Frame, head.frame), symbols, ChannelState(gains, head.noise_power) if len(gains) else None
        )


def _as_written(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """`keep_features` is a number or a word, so it travels as text."""
    return {name: str(value) if value and name == "keep_features" else value for name, value in items}


def _verdict(message: Any) -> dict[str, Any]:
    estimate = _unpack(Estimate, message.estimate) if message.HasField("estimate") else None
    return {"estimate": estimate, "failing_tiles": tuple(message.failing_tiles)}


def _unpack(kind: Any, message: Any, **nested: Any) -> Any:
    return kind(**{field.name: getattr(message, field.name) for field in fields(kind)} | nested)
