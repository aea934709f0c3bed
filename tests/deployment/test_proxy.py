"""deploy/nginx.conf in a real nginx, in front of two receivers."""

import subprocess
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import grpc
import numpy as np
import pytest

import topolink
from channel_service import service as channel_service
from rx_service import service as rx_service
from tests.tools import ROOT, free_ports, program, wait_for
from topolink import models
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.samples import sample
from topolink.settings import Settings, Weather
from tx_service import service as tx_service

HOST = "127.0.0.1"


@pytest.fixture(scope="module")
def scaled(tmp_path_factory):
    nginx, model, port = program("nginx"), models.load(), free_ports(2)
    folder = tmp_path_factory.mktemp("nginx")
    with ExitStack() as stack:

        def address(service):
            stack.callback(service.stop)
            return f"{HOST}:{service.port}"

        receivers = [address(rx_service.start(model, HOST, 0)) for _ in range(2)]
        channel = address(channel_service.start(HOST, 0, f"{HOST}:{port + 1}"))
        transmitter = address(tx_service.start(model, HOST, 0, channel, f":{port + 1}"))
        config = (ROOT / "deploy/nginx.conf").read_text()
        for deployed, local in {
            "resolver 127.0.0.11 valid=5s ipv6=off;": "",
            "server tx:50051 resolve;": f"server {transmitter};",
            "server rx:50053 resolve;": "".join(f"server {each};" for each in receivers),
            "listen 50051": f"listen {HOST}:{port}",
            "listen 50053": f"listen {HOST}:{port + 1}",
            "/tmp/": f"{folder}/",
        }.items():
            assert deployed in config
            config = config.replace(deployed, local)
        (folder / "nginx.conf").write_text(config)
        command = [
            nginx,
            "-e",
            "stderr",
            "-c",
            folder / "nginx.conf",
            "-g",
            "daemon off; master_process off; user nobody nogroup;",
        ]
        proxy = stack.enter_context(subprocess.Popen(command))
        stack.callback(proxy.terminate)
        wait_for(lambda: proxy.poll() is not None or client.is_serving(f"{HOST}:{port}"))
        yield SimpleNamespace(via=f"{HOST}:{port}", receivers=receivers)


def holds(receiver, transfer):
    try:
        return replace(transfer, receiver=receiver).fetch() is not None
    except ServiceError as error:
        assert error.code == grpc.StatusCode.NOT_FOUND
        return False


def test_a_transfer_and_its_result_meet_on_one_of_two_receivers(scaled):
    image, homes = sample(height=32, width=32), set()
    for seed in range(24):  # all on one receiver has a chance of 1 in 8 million
        with client.start(scaled.via, image, Settings(ratio=1), Weather(seed=seed), watched=True) as transfer:
            assert len(list(transfer.rounds())) == len(list(transfer.views()))
            assert np.array_equal(transfer.fetch(), topolink.send(image, ratio=1, seed=seed).image)
            (home,) = (receiver for receiver in scaled.receivers if holds(receiver, transfer))
            homes.add(home)
    assert homes == set(scaled.receivers)


def test_large_uploads_and_refusals_pass_the_proxy(scaled):
    image = np.tile(sample(height=160, width=160), (4, 4, 1))
    assert topolink.send(image, ratio="1/6", via=scaled.via).acked
    with pytest.raises(ValueError, match="too small for the header"):
        topolink.send(image[:32, :32], ratio=0.001, via=scaled.via)
