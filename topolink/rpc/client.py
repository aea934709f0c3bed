"""The Python client of the services."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from topolink.messages import Round, Setup
from topolink.settings import Settings, Weather
from topolink.sources.base import Source

from . import addresses, wire
from .calls import ServiceError, call_options, connect
from .payloads import PAYLOADS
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

    def fetch(self) -> Any:
        """The picture delivered, or the complex's recovery; None if it was lost."""
        request = receiver_pb2.FetchRequest(transfer_id=self.setup.transfer_id, raw=True)
        try:
            with connect("receiver", self.receiver) as channel:
                stub = receiver_pb2_grpc.ReceiverServiceStub(channel)
                responses = list(stub.Fetch(request, **call_options(request.transfer_id)))
        except ServiceError as error:
            if error.code != grpc.StatusCode.DATA_LOSS:
                raise
            return None
        data, info = bytearray().join(response.data for response in responses), self.setup.source
        return PAYLOADS[info.kind].read_result(data, responses[0].raw_scale, info)


@contextmanager
def start(
    via: str,
    source: Source,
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
    if settings != settings.named():
        raise ValueError(
            "a part of your own cannot travel to the services: start them with --load, and name it"
        )
    head = transmitter_pb2.SendRequest(
        settings=wire.pack(link_pb2.Settings, settings),
        weather=wire.pack(link_pb2.Weather, weather),
        watched=watched,
    )
    data = PAYLOADS[source.info.kind].write_upload(source, head)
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
    source: Source,
    settings: Settings,
    weather: Weather,
    on_round: Callable[[Round], object] | None = None,
) -> tuple[Any, list[Round]]:
    """`link.transfer`, through the services."""
    with start(via, source, settings, weather) as remote:
        rounds = remote.finish(on_round)
        return remote.fetch(), rounds


def is_serving(address: str, timeout_s: float = 2) -> bool:
    with connect("service", address) as channel:
        try:
            response = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=timeout_s
            )
        except grpc.RpcError:
            return False
    return response.status == health_pb2.HealthCheckResponse.SERVING
