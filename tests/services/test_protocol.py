import socket
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from grpc_tools import protoc

import topolink
from topolink import models
from topolink.samples import sample
from topolink_channel import service as channel_service
from topolink_tx import service as tx_service

ROOT = Path(__file__).parents[2]


def test_the_generated_python_is_not_stale(tmp_path):
    sources = map(str, sorted((ROOT / "proto").rglob("*.proto")))
    outputs = (f"--{kind}_out={tmp_path}" for kind in ("python", "pyi", "grpc_python"))
    assert protoc.main(["protoc", f"-I{ROOT / 'proto'}", *outputs, *sources]) == 0
    fresh, kept = (
        {path.name: path.read_text() for path in (root / "topolink/rpc/v1").glob("*_pb2*")}
        for root in (tmp_path, ROOT)
    )
    fresh = {name: text for name, text in fresh.items() if "_grpc" not in name or "Stub" in text}
    assert kept == fresh, "run: make proto"


@pytest.mark.parametrize("name", ["transmitter", "channel", "receiver"])
def test_each_service_has_health_checks_and_reflection(services, name):
    with grpc.insecure_channel(getattr(services, name)) as channel:
        full_name = f"topolink.rpc.v1.{name.title()}Service"
        assert full_name in ProtoReflectionDescriptorDatabase(channel).get_services()
        for service in ("", full_name):
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
            assert reply.status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize("down", ["channel", "receiver"])
def test_the_caller_learns_which_service_is_down(down):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        channel = channel_service.start("127.0.0.1", 0, nowhere)
        next_hop = nowhere if down == "channel" else f"127.0.0.1:{channel.port}"
        transmitter = tx_service.start(models.load(), "127.0.0.1", 0, next_hop, nowhere)
        try:
            with pytest.raises(ConnectionError, match=f"{down} at {nowhere}"):
                topolink.send(sample(height=32, width=32), via=f"127.0.0.1:{transmitter.port}")
        finally:
            transmitter.stop()
            channel.stop()


def test_a_refusal_crosses_the_services_in_words(services):
    with pytest.raises(ValueError, match="too small for the header"):
        topolink.send(sample(height=32, width=32), ratio="1/500", via=services.transmitter)
