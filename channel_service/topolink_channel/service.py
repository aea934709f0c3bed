"""Carries bursts from the transmitter to the receiver, and feedback the other way."""

import logging
from collections.abc import Iterator

import grpc

from topolink import memory
from topolink.radio.channel.chain import ChannelModel
from topolink.radio.channel.meter import Meter
from topolink.rpc import metrics, server, wire
from topolink.rpc.calls import Conversation, connect
from topolink.rpc.concurrency import ConcurrencyLimit
from topolink.rpc.v1 import channel_pb2_grpc, link_pb2, receiver_pb2_grpc
from topolink.rpc.v1.channel_pb2 import CarryRequest, CarryResponse
from topolink.rpc.v1.receiver_pb2 import ReceiveRequest
from topolink.settings import Weather

logger = logging.getLogger(__name__)


class ChannelService:
    def __init__(self, receiver: str) -> None:
        self._receiver, self.limit = receiver, ConcurrencyLimit("channel", memory.CHANNEL)

    def Carry(
        self, requests: Iterator[CarryRequest], context: grpc.ServicerContext
    ) -> Iterator[CarryResponse]:
        with server.statuses(context), self.limit.take() as reserve:
            opening = server.first_part(requests, "opening")
            setup = wire.read_setup(opening.setup)

            def expect(symbols: int) -> None:
                reserve(setup.memory_in(memory.CHANNEL, symbols))

            expect(0)
            model = ChannelModel.of(setup.settings.channel, importing=False)
            meter = Meter(setup, Weather(**wire.given(opening.weather)), model)
            with connect("receiver", self._receiver) as connection:
                receiver = Conversation(
                    receiver_pb2_grpc.ReceiverServiceStub(connection).Receive, setup.transfer_id, context
                )
                receiver.ask([ReceiveRequest(setup=opening.setup)])
                yield CarryResponse()
                for burst in wire.read_bursts(requests, setup.longest_burst, expect):
                    before = meter.channel_uses
                    with metrics.STAGE_SECONDS.labels("channel").time():
                        noisy = meter.carry(burst)
                    metrics.CHANNEL_USES.inc(meter.channel_uses - before)
                    answer = receiver.ask(ReceiveRequest(chunk=chunk) for chunk in wire.burst_chunks(noisy))
                    feedback = meter.carry_back(wire.read_feedback(answer.feedback))
                    yield CarryResponse(feedback=wire.pack(link_pb2.Feedback, feedback))
                receiver.close()
            logger.info("transfer %s: carried %d symbols", setup.transfer_id, meter.channel_uses)


def start(host: str, port: int, receiver: str) -> server.Service:
    servicer = ChannelService(receiver)
    return server.start(
        "ChannelService",
        channel_pb2_grpc.add_ChannelServiceServicer_to_server,
        servicer,
        host,
        port,
        servicer.limit,
    )
