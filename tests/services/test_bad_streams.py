"""A receiver answers a stream that no transmitter would send with a status, and goes on serving."""

from dataclasses import replace

import grpc
import numpy as np
import pytest

import topolink
from topolink.components import Components
from topolink.harq.transmitter import Transmitter
from topolink.rpc import wire
from topolink.rpc.v1 import link_pb2, receiver_pb2_grpc
from topolink.rpc.v1.receiver_pb2 import ReceiveRequest
from topolink.samples import sample
from topolink.settings import Settings
from topolink.sources import images

IMAGE = sample(height=32, width=32)


def stream(header=None, frame=None, chunk=None, gain=1):
    components, picture = Components.of(Settings(ratio=1, rounds=1)), images.read(IMAGE)
    setup = components.set_up(picture, "spoilt")
    burst = Transmitter(setup, components, picture).next()
    burst = replace(
        burst, frame=replace(burst.frame, **frame or {}), symbols=burst.symbols * np.float32(gain)
    )
    requests = [ReceiveRequest(setup=wire.write_setup(setup))]
    requests += [ReceiveRequest(chunk=each) for each in wire.burst_chunks(burst)]
    requests[0].setup.MergeFrom(link_pb2.Setup(**header or {}))
    requests[1].chunk.MergeFrom(link_pb2.BurstChunk(**chunk or {}))
    return requests


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"header": {"height": 2**30, "width": 2**30}}, "64 megapixels"),
        ({"header": {"settings": {"rounds": 10**6}}}, "rounds must be"),
        ({"frame": {"round_index": 3}}, "round 3 came in place of round 0"),
        ({"chunk": {"symbol_count": 2**31 - 1}}, "more symbols than the limit"),
        ({"chunk": {"data": b"short"}}, "5 bytes where"),
        ({"gain": "nan"}, "not all finite"),
    ],
    ids=str,
)
def test_a_spoilt_stream_gets_a_status_that_names_the_fault(services, fault, complaint):
    with grpc.insecure_channel(services.receiver) as channel, pytest.raises(grpc.RpcError) as caught:
        list(receiver_pb2_grpc.ReceiverServiceStub(channel).Receive(iter(stream(**fault)), timeout=60))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert complaint in caught.value.details()
    assert topolink.send(IMAGE, seed=0, via=services.transmitter).acked
