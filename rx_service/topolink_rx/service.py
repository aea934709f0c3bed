"""Receives from the channel service, and shows clients the rounds and the result."""

import logging
from collections.abc import Iterator

import grpc

from topolink import memory
from topolink.components import Components
from topolink.harq.receiver import Receiver
from topolink.messages import LOST
from topolink.models import Model
from topolink.rpc import metrics, server, wire
from topolink.rpc.calls import ServiceError
from topolink.rpc.concurrency import ConcurrencyLimit
from topolink.rpc.payloads import PAYLOADS
from topolink.rpc.v1 import link_pb2, receiver_pb2_grpc
from topolink.rpc.v1.receiver_pb2 import (
    FetchRequest,
    FetchResponse,
    ReceiveRequest,
    ReceiveResponse,
    WatchRequest,
    WatchResponse,
)

from . import views
from .deliveries import Deliveries

_FETCH_WITHIN_S = 2  # of a transfer's end, when the service is stopping

logger = logging.getLogger(__name__)


class ReceiverService:
    def __init__(self, model: Model) -> None:
        self._model, self._deliveries = model, Deliveries()
        self.limit = ConcurrencyLimit("receiver", memory.RECEIVER, _FETCH_WITHIN_S, self._deliveries.stored)

    def Receive(
        self, requests: Iterator[ReceiveRequest], context: grpc.ServicerContext
    ) -> Iterator[ReceiveResponse]:
        with server.statuses(context), self.limit.take() as reserve:
            setup = wire.read_setup(server.first_part(requests, "setup"))
            components = Components.of(setup.settings, self._model.or_usual, importing=False)
            model = components.model
            if setup.model != model.name:
                message = f"the transmitter has model {setup.model[:80]}, but the receiver has {model.name}"
                raise ServiceError(grpc.StatusCode.FAILED_PRECONDITION, message)

            def expect(symbols: int) -> None:
                reserve(setup.memory_in(memory.RECEIVER, symbols))

            expect(0)
            receiver = Receiver(setup, components)
            with self._deliveries.open(setup.transfer_id, PAYLOADS[setup.source.kind]) as delivery:
                yield ReceiveResponse()
                for burst in wire.read_bursts(requests, setup.longest_burst, expect):
                    with metrics.STAGE_SECONDS.labels("receive").time():
                        feedback = receiver.receive(burst)
                    verdict = "ACK" if feedback.ack else "NAK"
                    metrics.ROUNDS.labels(verdict).inc()
                    logger.info(
                        "transfer %s: round %d, %s", setup.transfer_id, receiver.frame.round_index, verdict
                    )
                    yield ReceiveResponse(feedback=wire.pack(link_pb2.Feedback, feedback))
                    if setup.watched:
                        delivery.show(*views.draw(receiver.frame, receiver, setup.source))
                if receiver.latest and context.is_active():
                    delivery.finish(receiver.deliver())

    def Watch(self, request: WatchRequest, context: grpc.ServicerContext) -> Iterator[WatchResponse]:
        with server.statuses(context):
            for png, view in self._deliveries.find(request.transfer_id).views(context.is_active):
                yield from (WatchResponse(png=piece) for piece in wire.pieces(png))
                yield WatchResponse(view=view)

    def Fetch(self, request: FetchRequest, context: grpc.ServicerContext) -> Iterator[FetchResponse]:
        with server.statuses(context):
            delivery = self._deliveries.find(request.transfer_id)
            result, form = delivery.result(context.is_active), delivery.form
            if not (written := form.write_result(result, request) if result else form.lost()):
                raise ServiceError(grpc.StatusCode.DATA_LOSS, LOST)
            data, scale = written
            for piece in wire.pieces(data):
                yield FetchResponse(data=piece, raw_scale=scale)


def start(model: Model, host: str, port: int) -> server.Service:
    servicer = ReceiverService(model)
    return server.start(
        "ReceiverService",
        receiver_pb2_grpc.add_ReceiverServiceServicer_to_server,
        servicer,
        host,
        port,
        servicer.limit,
    )
