"""The Python client of the services."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from topolink.messages import Round, Setup
from topolink.settings import Settings, Weather
from topolink.simplicial.cochains import Complex, Recovery

from . import complexes, wire
from .calls import call_options, connect
from .v1 import link_pb2, receiver_pb2, receiver_pb2_grpc, transmitter_pb2, transmitter_pb2_grpc


@dataclass(frozen=True)
class Transfer:
    """A transfer that the receiver has accepted."""

    setup: Setup
    receiver: str
    call: Any

    def finish(self, on_round: Callable[[Round], object] | None = None) -> list[Round]:
        """Wait for the last round."""
        rounds = []
        for record in self.rounds():
            rounds.append(record)
            if on_round:
                on_round(record)
        return rounds

    def rounds(self) -> Iterator[Round]:
        """Each round's record as it ends."""
        return (wire.read_round(response.round) for response in self.call)

    def views(self) -> Iterator[tuple[bytes, receiver_pb2.RoundView]]:
        """Each round's PNG and what the receiver saw, if the transfer is watched."""
        with connect("receiver", self.receiver) as channel:
            request, png = receiver_pb2.WatchRequest(transfer_id=self.setup.transfer_id), []
            for response in receiver_pb2_grpc.ReceiverServiceStub(channel).Watch(
                request, **call_options(request.transfer_id)
            ):
                png.append(response.png)
                if response.HasField("view"):
                    yield b"".join(png), response.view
                    png = []

    def fetch(self) -> np.ndarray:
        """The picture delivered, (H, W, 3) uint8."""
        return np.frombuffer(self.download(), np.uint8).reshape(self.setup.height, self.setup.width, 3)

    def download(self) -> bytearray:
        with connect("receiver", self.receiver) as channel:
            request = receiver_pb2.FetchRequest(transfer_id=self.setup.transfer_id, raw=True)
            responses = receiver_pb2_grpc.ReceiverServiceStub(channel).Fetch(
                request, **call_options(request.transfer_id)
            )
            return bytearray().join(response.data for response in responses)


@contextmanager
def start(
    via: str,
    payload: np.ndarray | Complex,
    settings: Settings,
    weather: Weather,
    *,
    watched: bool = False,
    receiver: str | None = None,
) -> Iterator[Transfer]:
    """Hand an image or a complex to the transmitter at `via`. Leaving the block early cancels the transfer.

    `receiver` overrides the address that the transmitter names for it.
    """
    host, _, port = via.rpartition(":")
    if not host or not port.isdecimal():
        raise ValueError(f"via must be HOST:PORT, got {via!r}")
    data, raw_width = (
        (complexes.write_complex(payload), 0)
        if isinstance(payload, Complex)
        else (payload.tobytes(), payload.shape[1])
    )
    head = transmitter_pb2.SendRequest(
        settings=wire.pack(link_pb2.Settings, settings),
        weather=wire.pack(link_pb2.Weather, weather),
        raw_width=raw_width,
        watched=watched,
    )
    requests = [head, *(transmitter_pb2.SendRequest(data=piece) for piece in wire.pieces(data))]
    with connect("transmitter", via) as channel:
        call = transmitter_pb2_grpc.TransmitterServiceStub(channel).Send(iter(requests), **call_options())
        started = next(call).started
        del requests, data
        named = host * started.receiver.startswith(":") + started.receiver
        yield Transfer(wire.read_setup(started.setup), receiver or named, call)


def transfer(
    via: str,
    image: np.ndarray,
    settings: Settings,
    weather: Weather,
    on_round: Callable[[Round], object] | None = None,
) -> tuple[np.ndarray, list[Round]]:
    """`link.transfer`, through the services."""
    with start(via, image, settings, weather) as remote:
        rounds = remote.finish(on_round)
        return remote.fetch(), rounds


def transfer_complex(
    via: str,
    payload: Complex,
    settings: Settings,
    weather: Weather,
    on_round: Callable[[Round], object] | None = None,
    receiver: str | None = None,
) -> tuple[Recovery | None, list[Round]]:
    """What the receiver rebuilt, if the structure arrived, and the record of each round."""
    with start(via, payload, settings, weather, receiver=receiver) as remote:
        rounds = remote.finish(on_round)
        return complexes.read_recovery(bytes(remote.download())), rounds


def is_serving(address: str, timeout_s: float = 2) -> bool:
    with connect("service", address) as channel:
        try:
            response = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=timeout_s
            )
        except grpc.RpcError:
            return False
    return response.status == health_pb2.HealthCheckResponse.SERVING
