"""The Python client of the services."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from topolink.images import Picture
from topolink.images.scale import Scale
from topolink.messages import Round, Setup
from topolink.settings import Settings, Weather
from topolink.simplicial.cochains import Complex, Recovery

from . import addresses, complexes, wire
from .calls import ServiceError, call_options, connect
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

    def fetch(self) -> Picture | None:
        """The picture delivered; None if it was lost."""
        try:
            data, packed = self.download()
        except ServiceError as error:
            if error.code != grpc.StatusCode.DATA_LOSS:
                raise
            return None
        rgb = np.frombuffer(data, np.uint8).reshape(self.setup.height, self.setup.width, 3)
        return Picture(rgb, Scale.unpack(packed)[0] if packed else None)

    def recover(self) -> Recovery | None:
        """The complex that the receiver rebuilt, if its structure arrived."""
        return complexes.read_recovery(bytes(self.download()[0]))

    def download(self) -> tuple[bytearray, bytes]:
        """The raw result, and the packed scale of a deep picture."""
        with connect("receiver", self.receiver) as channel:
            request = receiver_pb2.FetchRequest(transfer_id=self.setup.transfer_id, raw=True)
            stub = receiver_pb2_grpc.ReceiverServiceStub(channel)
            responses = list(stub.Fetch(request, **call_options(request.transfer_id)))
            return bytearray().join(response.data for response in responses), responses[0].raw_scale


@contextmanager
def start(
    via: str,
    payload: Picture | Complex,
    settings: Settings,
    weather: Weather,
    *,
    watched: bool = False,
    receiver: str | None = None,
) -> Iterator[Transfer]:
    """Hand an image or a complex to the transmitter at `via`. Leaving the block early cancels the transfer.

    `receiver` overrides the address that the transmitter names for it.
    """
    host, _ = addresses.split(via, "via")
    if not host:
        raise ValueError(f"via must be HOST:PORT, got {via!r}")
    head = transmitter_pb2.SendRequest(
        settings=wire.pack(link_pb2.Settings, settings),
        weather=wire.pack(link_pb2.Weather, weather),
        watched=watched,
    )
    if isinstance(payload, Complex):
        data = complexes.write_complex(payload)
    else:
        data, head.raw_width = payload.rgb.tobytes(), payload.rgb.shape[1]
        head.raw_scale = payload.scale.pack() if payload.scale else b""
    requests = [head, *(transmitter_pb2.SendRequest(data=piece) for piece in wire.pieces(data))]
    with connect("transmitter", via) as channel:
        call = transmitter_pb2_grpc.TransmitterServiceStub(channel).Send(iter(requests), **call_options())
        started = next(call).started
        del requests, data
        named_host, port = addresses.split(started.receiver, "the transmitter's --receiver")
        yield Transfer(
            wire.read_setup(started.setup), receiver or addresses.join(named_host or host, port), call
        )


def transfer(
    via: str,
    picture: Picture,
    settings: Settings,
    weather: Weather,
    on_round: Callable[[Round], object] | None = None,
) -> tuple[Picture | None, list[Round]]:
    """`link.transfer`, through the services."""
    with start(via, picture, settings, weather) as remote:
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
        return remote.recover(), rounds


def is_serving(address: str, timeout_s: float = 2) -> bool:
    with connect("service", address) as channel:
        try:
            response = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=timeout_s
            )
        except grpc.RpcError:
            return False
    return response.status == health_pb2.HealthCheckResponse.SERVING
