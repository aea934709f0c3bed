"""Callers that stall lose their place, busy ones keep it, and nobody is admitted beyond the memory."""

import threading
import time
from contextlib import ExitStack
from itertools import chain

import grpc
import numpy as np
import pytest
from prometheus_client import REGISTRY

import topolink
from tests.tools import wait_for
from topolink import limits, memory
from topolink.harq.transmitter import Transmitter
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.rpc.concurrency import ConcurrencyLimit
from topolink.rpc.v1 import channel_pb2_grpc, receiver_pb2_grpc, transmitter_pb2_grpc
from topolink.rpc.v1.transmitter_pb2 import SendRequest
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources import images

IMAGE = sample(height=32, width=32)
CALLS = {
    "transmitter": lambda channel: transmitter_pb2_grpc.TransmitterServiceStub(channel).Send,
    "channel": lambda channel: channel_pb2_grpc.ChannelServiceStub(channel).Carry,
    "receiver": lambda channel: receiver_pb2_grpc.ReceiverServiceStub(channel).Receive,
}


def under_way(name):
    return REGISTRY.get_sample_value("topolink_transfers_under_way", {"service": name})


@pytest.mark.parametrize("name", CALLS)
def test_callers_that_stall_give_their_places_back(services, name, monkeypatch):
    monkeypatch.setattr(limits, "STALL_S", 2)
    first, release = [SendRequest(data=b"x")] * (name == "transmitter"), threading.Event()
    with ExitStack() as stack:
        stack.callback(release.set)
        method = CALLS[name](stack.enter_context(grpc.insecure_channel(getattr(services, name))))
        calls = [method(chain(first, iter(release.wait, True))) for _ in range(limits.MAX_TRANSFERS)]
        wait_for(lambda: under_way(name) == limits.MAX_TRANSFERS)
        wait_for(lambda: under_way(name) == 0, 20)
        assert {call.code() for call in calls} == {grpc.StatusCode.CANCELLED}
        assert topolink.send(IMAGE, via=services.transmitter, seed=0).acked


def test_a_transmitter_that_is_busy_keeps_its_places(services, monkeypatch):
    expected, plain = topolink.send(IMAGE, ratio=1, rounds=1, seed=0), Transmitter.next
    monkeypatch.setattr(limits, "STALL_S", 1.5)
    monkeypatch.setattr(Transmitter, "next", lambda self: time.sleep(3) or plain(self))
    assert topolink.send(IMAGE, ratio=1, rounds=1, seed=0, via=services.transmitter).rounds == expected.rounds


@pytest.mark.parametrize(
    "party", [memory.TRANSMITTER, memory.CHANNEL, memory.RECEIVER], ids=["tx", "channel", "rx"]
)
def test_the_largest_picture_is_admitted_under_composes_limit(party, monkeypatch):
    monkeypatch.setenv("TOPOLINK_MEMORY", "4g")
    assert party.fits(party.of(limits.MAX_PIXELS, symbols=19_000_000))


def test_transfers_share_the_memory_and_one_that_can_never_fit_is_told_so(monkeypatch):
    monkeypatch.setenv("TOPOLINK_MEMORY", "2g")
    limit, twelve = ConcurrencyLimit("receiver", memory.RECEIVER), memory.RECEIVER.of(12_000_000)
    with limit.take() as first, limit.take() as second:
        first(twelve), second(twelve)
        with pytest.raises(ServiceError, match="try again") as refusal, limit.take() as third:
            third(2 * twelve)
        assert refusal.value.code == grpc.StatusCode.RESOURCE_EXHAUSTED
    with limit.take() as alone:
        alone(2 * twelve)
    with pytest.raises(ServiceError, match=r"in the receiver, which may have 2\.00 GB"), limit.take() as huge:
        huge(memory.RECEIVER.of(limits.MAX_PIXELS))


@pytest.mark.parametrize(
    ("side", "settings"), [(2000, Settings()), (400, Settings(ratio=8))], ids=["pixels", "symbols"]
)
def test_the_services_refuse_what_their_memory_cannot_hold(services, side, settings, monkeypatch):
    monkeypatch.setenv("TOPOLINK_MEMORY", "500m")
    picture = images.Picture(np.zeros((side, side, 3), np.uint8))
    with (
        pytest.raises(ServiceError, match="needs about"),
        client.start(services.transmitter, picture, settings, Weather()),
    ):
        pytest.fail("it was admitted")
    assert topolink.send(IMAGE, via=services.transmitter, seed=0).acked
