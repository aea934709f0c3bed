"""deploy/nginx.conf in a real nginx, in front of two receivers."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from threading import Semaphore
from types import SimpleNamespace

import grpc
import numpy as np
import pytest

import topolink
from tests.deployment.test_faults import ENDLESS, IMAGE, WEATHER
from tests.tools import ROOT, free_ports, program, wait_for
from topolink import models
from topolink.harq.receiver import Receiver
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources.images import Picture
from topolink_channel import service as channel_service
from topolink_rx import service as rx_service
from topolink_tx import service as tx_service

HOST = "127.0.0.1"


@contextmanager
def proxied(folder, transmitter=None, receivers=()):
    """nginx before these services, and in-process ones for the rest. Yields the transmitters' address."""
    nginx, port = program("nginx"), free_ports(2)
    with ExitStack() as stack:
        channel = address(stack, channel_service.start(HOST, 0, f"{HOST}:{port + 1}"))
        transmitter = transmitter or address(
            stack, tx_service.start(models.load(), HOST, 0, channel, f":{port + 1}")
        )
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
        settings = "daemon off; master_process off; user nobody nogroup;"
        command = [nginx, "-e", "stderr", "-c", folder / "nginx.conf", "-g", settings]
        proxy = stack.enter_context(subprocess.Popen(command))
        stack.callback(proxy.terminate)
        wait_for(lambda: proxy.poll() is not None or client.is_serving(f"{HOST}:{port}"))
        yield f"{HOST}:{port}"


def address(stack, service):
    stack.callback(service.stop)
    return f"{HOST}:{service.port}"


@pytest.fixture(scope="module")
def scaled(tmp_path_factory):
    with ExitStack() as stack:
        receivers = [address(stack, rx_service.start(models.load(), HOST, 0)) for _ in range(2)]
        via = stack.enter_context(proxied(tmp_path_factory.mktemp("nginx"), receivers=receivers))
        yield SimpleNamespace(via=via, receivers=receivers)


def holds(receiver, transfer):
    try:
        return replace(transfer, receiver=receiver).fetch() is not None
    except ServiceError as error:
        assert error.code == grpc.StatusCode.NOT_FOUND
        return False


def test_a_transfer_and_its_result_meet_on_one_of_two_receivers(scaled):
    image, homes = sample(height=32, width=32), set()
    for seed in range(24):  # all on one receiver has a chance of 1 in 8 million
        with client.start(
            scaled.via, Picture(image), Settings(ratio=1), Weather(seed=seed), watched=True
        ) as transfer:
            assert len(list(transfer.rounds())) == len(list(transfer.views()))
            assert np.array_equal(transfer.fetch().rgb, topolink.send(image, ratio=1, seed=seed).image)
            (home,) = (receiver for receiver in scaled.receivers if holds(receiver, transfer))
            homes.add(home)
    assert homes == set(scaled.receivers)


def test_large_uploads_and_refusals_pass_the_proxy(scaled):
    image = np.tile(sample(height=160, width=160), (4, 4, 1))
    assert topolink.send(image, ratio="1/6", via=scaled.via).acked
    with pytest.raises(ValueError, match="too small for the header"):
        topolink.send(image[:32, :32], ratio=0.001, via=scaled.via)


def test_behind_the_proxy_frozen_services_are_noticed_and_a_slow_one_is_not(
    processes, scaled, tmp_path, monkeypatch
):
    """All at once, since each case takes the proxy's 15 s. The calls would otherwise last for 600 s."""
    receiver, plain = f"{HOST}:{processes.ports['rx']}", Receiver.receive
    monkeypatch.setattr(Receiver, "receive", lambda self, burst: time.sleep(18) or plain(self, burst))
    (tmp_path / "other").mkdir()

    def transfer(via, started):
        with client.start(via, Picture(IMAGE), ENDLESS, WEATHER) as remote:
            started.release()
            remote.finish()

    with (
        proxied(tmp_path, receivers=[receiver]) as to_receiver,
        proxied(tmp_path / "other", processes.via, [receiver]) as to_transmitter,
        ThreadPoolExecutor(5) as pool,
    ):
        slow, started = pool.submit(topolink.send, IMAGE, ratio="1/8", rounds=1, via=scaled.via), Semaphore(0)
        calls = [pool.submit(transfer, via, started) for via in (to_receiver, to_transmitter)]
        assert started.acquire(timeout=60) and started.acquire(timeout=60)
        for name in ("rx", "tx"):
            processes.running[name].send_signal(signal.SIGSTOP)
        calls += [pool.submit(transfer, via, started) for via in (to_receiver, to_transmitter)]
        try:
            for call, name in zip(calls, ["receiver", "transmitter"] * 2, strict=True):
                with pytest.raises(ServiceError, match=f"the {name} at .* is down"):
                    call.result(60)
        finally:
            for name in ("rx", "tx"):
                processes.running[name].send_signal(signal.SIGCONT)
        assert slow.result().acked
