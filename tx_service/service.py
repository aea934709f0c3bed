"""Takes an image or a complex from a client, and sends it through the channel service."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import grpc
import numpy as np

from topolink import images, limits
from topolink.harq.kit import Kit
from topolink.harq.transmitter import Transmitter
from topolink.messages import Burst, Setup
from topolink.models import Model
from topolink.rpc import complexes, metrics, server, wire
from topolink.rpc.calls import Conversation, ServiceError, connect
from topolink.rpc.seats import Seats
from topolink.rpc.v1 import channel_pb2_grpc, link_pb2, transmitter_pb2_grpc
from topolink.rpc.v1.channel_pb2 import CarryRequest, Opening
from topolink.rpc.v1.transmitter_pb2 import Round, SendRequest, SendResponse, Started
from topolink.settings import Settings, split_options
from topolink.simplicial.cochains import Complex
from topolink.simplicial.codec import with_ratio

logger = logging.getLogger(__name__)


class TransmitterService:
    def __init__(self, model: Model, channel: str, receiver: str) -> None:
        self._model, self._channel, self._receiver = model, channel, receiver
        self.seats = Seats("transmitter")

    def Send(self, requests: Iterator[SendRequest], context: grpc.ServicerContext) -> Iterator[SendResponse]:
        with server.statuses(context), self.seats.take():
            head = next(requests, SendRequest())
            settings, weather = split_options(**wire.given(head.weather), **wire.given(head.settings))
            model = self._model.or_usual(settings.model_kind)
            kit, payload = Kit.of(settings, model), _read_payload(head, requests, settings)
            setup = _set_up(payload, model, settings, head.watched)
            opening = Opening(
                setup=wire.pack(link_pb2.Setup, setup), weather=wire.pack(link_pb2.Weather, weather)
            )
            logger.info("transfer %s: sending a %s", setup.transfer_id, setup.described)

            with connect("channel", self._channel) as connection:
                channel = Conversation(
                    channel_pb2_grpc.ChannelServiceStub(connection).Carry, setup.transfer_id, context
                )
                channel.ask([CarryRequest(opening=opening)])
                yield SendResponse(
                    started=Started(setup=opening.setup, receiver=self._receiver, seed=weather.seed)
                )
                with closing(Transmitter(setup, kit, payload)) as transmitter:
                    while burst := _next_burst(transmitter):
                        answer = channel.ask(CarryRequest(chunk=chunk) for chunk in wire.burst_chunks(burst))
                        record = transmitter.hear(wire.read_feedback(answer.feedback))
                        yield SendResponse(round=wire.pack(Round, record))
                channel.close()
            logger.info("transfer %s: ended after %d rounds", setup.transfer_id, len(transmitter.rounds))


def start(model: Model, host: str, port: int, channel: str, receiver: str) -> server.Service:
    """`channel` is the address that this service calls; `receiver` the one that it names to clients."""
    servicer = TransmitterService(model, channel, receiver)
    return server.start(
        "TransmitterService",
        transmitter_pb2_grpc.add_TransmitterServiceServicer_to_server,
        servicer,
        host,
        port,
        servicer.seats,
    )


def _next_burst(transmitter: Transmitter) -> Burst | None:
    with metrics.STAGE_SECONDS.labels("transmit").time():
        return transmitter.next()


def _set_up(payload: np.ndarray | Complex, model: Model, settings: Settings, watched: bool) -> Setup:
    transfer_id = secrets.token_hex(16)
    if isinstance(payload, Complex):
        settings = with_ratio(settings, payload.skeleton)
        return Setup(transfer_id, model.name, 0, 0, settings, watched, payload.skeleton.counts)
    return Setup(transfer_id, model.name, payload.shape[0], payload.shape[1], settings, watched)


def _read_payload(head: SendRequest, rest: Iterator[SendRequest], settings: Settings) -> np.ndarray | Complex:
    data = bytearray()
    for request in chain([head], rest):
        data += request.data
        if len(data) > limits.MAX_UPLOAD_BYTES:
            message = f"the upload is above the limit of {limits.MAX_UPLOAD_BYTES // 10**6} MB"
            raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
    if settings.for_complex:
        return complexes.read_complex(bytes(data))
    if not head.raw_width:
        return images.load(bytes(data))
    if len(data) % (3 * head.raw_width):
        raise ValueError(f"{len(data):,} bytes are not whole rows of {head.raw_width} RGB pixels")
    return images.load(np.frombuffer(data, np.uint8).reshape(-1, head.raw_width, 3))
