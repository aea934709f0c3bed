"""Takes an image or a complex from a client, and sends it through the channel service."""

import logging
import secrets
from collections.abc import Iterator
from itertools import chain

import grpc

from topolink import limits, memory
from topolink.components import Components
from topolink.harq.transmitter import Transmitter
from topolink.messages import Burst
from topolink.models import Model
from topolink.rpc import metrics, server, wire
from topolink.rpc.calls import Conversation, ServiceError, connect
from topolink.rpc.concurrency import ConcurrencyLimit, Reserve
from topolink.rpc.payloads import PAYLOADS
from topolink.rpc.v1 import channel_pb2_grpc, link_pb2, transmitter_pb2_grpc
from topolink.rpc.v1.channel_pb2 import CarryRequest, Opening
from topolink.rpc.v1.transmitter_pb2 import Round, SendRequest, SendResponse, Started
from topolink.settings import split_options

_UPLOAD_COPIES = 2  # held at once, as it is gathered and handed to a reader

logger = logging.getLogger(__name__)


class TransmitterService:
    def __init__(self, model: Model, channel: str, receiver: str) -> None:
        self._model, self._channel, self._receiver = model, channel, receiver
        self.limit = ConcurrencyLimit("transmitter", memory.TRANSMITTER)

    def Send(self, requests: Iterator[SendRequest], context: grpc.ServicerContext) -> Iterator[SendResponse]:
        with server.statuses(context), self.limit.take() as reserve:
            head = next(requests, SendRequest())
            settings, weather = split_options(**wire.given(head.weather), **wire.given(head.settings))
            components = Components.of(settings, self._model.or_usual, importing=False)
            components.channel()  # a name that is wrong is refused before the upload
            started = Started(receiver=self._receiver, seed=weather.seed)
            upload = _read_upload(head, requests, reserve)
            source = PAYLOADS[components.codec.source].read_upload(upload, head, started, reserve)
            del upload
            setup = components.set_up(source, secrets.token_hex(16), head.watched)
            started.setup.CopyFrom(wire.write_setup(setup))

            def expect(symbols: int) -> None:
                reserve(setup.memory_in(memory.TRANSMITTER, symbols))

            expect(0)
            opening = Opening(setup=started.setup, weather=wire.pack(link_pb2.Weather, weather))
            logger.info("transfer %s: sending a %s", setup.transfer_id, setup.source)

            with connect("channel", self._channel) as connection:
                channel = Conversation(
                    channel_pb2_grpc.ChannelServiceStub(connection).Carry, setup.transfer_id, context
                )
                channel.ask([CarryRequest(opening=opening)])
                yield SendResponse(started=started)
                transmitter = Transmitter(setup, components, source, expect)
                while burst := _next_burst(transmitter):
                    answer = channel.ask(CarryRequest(chunk=chunk) for chunk in wire.burst_chunks(burst))
                    with metrics.STAGE_SECONDS.labels("adapt").time():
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
        servicer.limit,
    )


def _next_burst(transmitter: Transmitter) -> Burst | None:
    with metrics.STAGE_SECONDS.labels("transmit").time():
        return transmitter.next()


def _read_upload(head: SendRequest, rest: Iterator[SendRequest], reserve: Reserve) -> bytearray:
    data = bytearray()
    for request in chain([head], rest):
        data += request.data
        if len(data) > limits.MAX_UPLOAD_BYTES:
            message = f"the upload is above the limit of {limits.MAX_UPLOAD_BYTES // 10**6} MB"
            raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
        reserve(_UPLOAD_COPIES * len(data))
    return data
