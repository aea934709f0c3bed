"""Receives from the channel service, and shows clients the rounds and the result."""

import logging
from collections.abc import Iterator

import grpc

from topolink import images
from topolink.harq.kit import Kit
from topolink.harq.receiver import Receiver
from topolink.models import Model
from topolink.rpc import complexes, metrics, server, wire
from topolink.rpc.calls import ServiceError
from topolink.rpc.seats import Seats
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
        self._model, self._deliveries, self.seats = model, Deliveries(), Seats("receiver", _FETCH_WITHIN_S)

    def Receive(
        self, requests: Iterator[ReceiveRequest], context: grpc.ServicerContext
    ) -> Iterator[ReceiveResponse]:
        with server.statuses(context), self.seats.take():
            setup = wire.read_setup(server.first_part(requests, "setup"))
            model = self._model.or_usual(setup.settings.model_kind)
            if setup.model != model.name:
                message = f"the transmitter has model {setup.model[:80]}, but the receiver has {model.name}"
                raise ServiceError(grpc.StatusCode.FAILED_PRECONDITION, message)
            receiver = Receiver(setup, Kit.of(setup.settings, model))
            with self._deliveries.open(setup.transfer_id) as delivery:
                yield ReceiveResponse()
                for burst in wire.read_bursts(requests, setup.budget):
                    with metrics.STAGE_SECONDS.labels("receive").time():
                        feedback = receiver.receive(burst)
                    verdict = "ACK" if feedback.ack else "NAK"
                    metrics.ROUNDS.labels(verdict).inc()
                    logger.info(
                        "transfer %s: round %d, %s", setup.transfer_id, burst.frame.round_index, verdict
                    )
                    yield ReceiveResponse(feedback=wire.pack(link_pb2.Feedback, feedback))
                    if setup.watched and receiver.latest:
                        seen = receiver.reconstruction()
                        delivery.show(
                            images.encode(seen.image),
                            views.describe(burst.frame, receiver.latest, seen.spent),
                        )
                if receiver.latest and context.is_active():
                    delivery.payload = (
                        complexes.write_recovery(receiver.decoded())
                        if setup.simplices
                        else receiver.reconstruction().image
                    )

    def Watch(self, request: WatchRequest, context: grpc.ServicerContext) -> Iterator[WatchResponse]:
        with server.statuses(context):
            for png, view in self._deliveries.find(request.transfer_id).views(context.is_active):
                yield from (WatchResponse(png=piece) for piece in wire.pieces(png))
                yield WatchResponse(view=view)

    def Fetch(self, request: FetchRequest, context: grpc.ServicerContext) -> Iterator[FetchResponse]:
        with server.statuses(context):
            payload = self._deliveries.find(request.transfer_id).result(context.is_active)
            if not isinstance(payload, bytes):
                payload = payload.tobytes() if request.raw else images.encode(payload)
            for piece in wire.pieces(payload):
                yield FetchResponse(data=piece)


def start(model: Model, host: str, port: int) -> server.Service:
    servicer = ReceiverService(model)
    return server.start(
        "ReceiverService",
        receiver_pb2_grpc.add_ReceiverServiceServicer_to_server,
        servicer,
        host,
        port,
        servicer.seats,
    )
