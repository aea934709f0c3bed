"""Takes an image or a complex from a client, and sends it through the channel service."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import grpc
import numpy as np

from topolink import images, limits, memory
from topolink.harq.kit import Kit
from topolink.harq.transmitter import Transmitter
from topolink.images import Picture
from topolink.images.scale import Scale
from topolink.messages import Burst, Setup
from topolink.models import Model
from topolink.rpc import complexes, metrics, server, wire
from topolink.rpc.calls import Conversation, ServiceError, connect
from topolink.rpc.seats import Reserve, Seats
from topolink.rpc.v1 import channel_pb2_grpc, link_pb2, transmitter_pb2_grpc
from topolink.rpc.v1.channel_pb2 import CarryRequest, Opening
from topolink.rpc.v1.transmitter_pb2 import Round, SendRequest, SendResponse, Started
from topolink.settings import Settings, split_options
from topolink.simplicial.cochains import Complex
from topolink.simplicial.codec import with_ratio

_UPLOAD_COPIES = 2  # held at once, as it is gathered and handed to a reader

logger = logging.getLogger(__name__)


class TransmitterService:
    def __init__(self, model: Model, channel: str, receiver: str) -> None:
        self._model, self._channel, self._receiver = model, channel, receiver
        self.seats = Seats("transmitter", memory.TRANSMITTER)

    def Send(self, requests: Iterator[SendRequest], context: grpc.ServicerContext) -> Iterator[SendResponse]:
        with server.statuses(context), self.seats.take() as reserve:
            head = next(requests, SendRequest())
            settings, weather = split_options(**wire.given(head.weather), **wire.given(head.settings))
            model = self._model.or_usual(settings.model_kind)
            kit, payload = Kit.of(settings, model), _read_payload(head, requests, settings, reserve)
            setup = _set_up(payload, model, settings, head.watched)

            def expect(symbols: int) -> None:
                reserve(setup.memory_in(memory.TRANSMITTER, symbols))

            expect(0)
            started = Started(
                setup=wire.pack(link_pb2.Setup, setup), receiver=self._receiver, seed=weather.seed
            )
            source: Complex | np.ndarray = payload.rgb if isinstance(payload, Picture) else payload
            scale = payload.scale if isinstance(payload, Picture) else None
            if isinstance(payload, Picture):
                started.notes.extend(payload.notes)
                started.needs_tiff = images.own_format(payload) == "TIFF"
            opening = Opening(setup=started.setup, weather=wire.pack(link_pb2.Weather, weather))
            logger.info("transfer %s: sending a %s", setup.transfer_id, setup.described)

            with connect("channel", self._channel) as connection:
                channel = Conversation(
                    channel_pb2_grpc.ChannelServiceStub(connection).Carry, setup.transfer_id, context
                )
                channel.ask([CarryRequest(opening=opening)])
                yield SendResponse(started=started)
                with closing(Transmitter(setup, kit, source, scale, expect)) as transmitter:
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


def _set_up(payload: Picture | Complex, model: Model, settings: Settings, watched: bool) -> Setup:
    transfer_id = secrets.token_hex(16)
    if isinstance(payload, Complex):
        settings = with_ratio(settings, payload.skeleton)
        return Setup(transfer_id, model.name, 0, 0, settings, watched, payload.skeleton.counts)
    height, width, _ = payload.rgb.shape
    return Setup(transfer_id, model.name, height, width, settings, watched, pixel_format=payload.pixel_format)


def _read_payload(
    head: SendRequest, rest: Iterator[SendRequest], settings: Settings, reserve: Reserve
) -> Picture | Complex:
    data = bytearray()
    for request in chain([head], rest):
        data += request.data
        if len(data) > limits.MAX_UPLOAD_BYTES:
            message = f"the upload is above the limit of {limits.MAX_UPLOAD_BYTES // 10**6} MB"
            raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
        reserve(_UPLOAD_COPIES * len(data))
    if settings.for_complex:
        return complexes.read_complex(bytes(data))
    if not head.raw_width:
        reserve(memory.TRANSMITTER.of(images.size_of(file := bytes(data))))
        return images.read(file)
    if len(data) % (3 * head.raw_width):
        raise ValueError(f"{len(data):,} bytes are not whole rows of {head.raw_width} RGB pixels")
    rgb = images.load(np.frombuffer(data, np.uint8).reshape(-1, head.raw_width, 3))
    return Picture(rgb, Scale.unpack(head.raw_scale)[0] if head.raw_scale else None)
