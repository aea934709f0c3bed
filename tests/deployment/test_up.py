"""`topolink up` and `topolink serve`, as real processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

import topolink
from tests.tools import free_ports, wait_for
from topolink.samples import sample
from topolink.sources import images

TOPOLINK = [sys.executable, "-m", "topolink_cli"]


def listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def metric(port, name, **labels):
    families = text_string_to_metric_families(
        httpx2.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    )
    samples = (each for family in families for each in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


@contextmanager
def up(log, port, *options, **environment):
    """In a process group of its own, as in a terminal."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [*TOPOLINK, "up", f"--port={port}", f"--grpc-port={port + 1}", *options],
            stdout=output,
            stderr=output,
            env=os.environ | environment,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def assert_all_ended(process, log):
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert "Traceback" not in log.read_text()


def test_up_serves_logs_counts_and_stops_on_ctrl_c(tmp_path):
    port, log, image = free_ports(8), tmp_path / "log", sample(height=96, width=144)
    with up(log, port, f"--metrics-port={port + 4}") as process:
        wait_for(lambda: "Ready" in log.read_text() or process.poll() is not None, 180)
        assert not any(listening("127.0.0.2", port + offset) for offset in range(8))
        url = f"http://127.0.0.1:{port}/api/report?seed=0"
        report = httpx2.post(url, content=images.encode(image), timeout=60, trust_env=False).json()
        assert report["psnr_db"] == topolink.send(image, seed=0).psnr_db

        tx, channel, rx, _ = range(port + 4, port + 8)
        rounds = len(report["rounds"])
        assert metric(tx, "topolink_transfers_total", outcome="finished") == 1
        assert metric(channel, "topolink_channel_uses_total") == report["channel_uses"]
        assert metric(rx, "topolink_rounds_total") == rounds
        assert metric(rx, "topolink_rounds_total", verdict="ACK") == 1
        for service, stage in ((tx, "transmit"), (channel, "channel"), (rx, "receive")):
            assert metric(service, "topolink_stage_seconds_count", stage=stage) >= rounds

        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 0
        assert_all_ended(process, log)
    lines = [line for line in log.read_text().splitlines() if report["transfer_id"] in line]
    for source in ("topolink_tx", "topolink_channel", "topolink_rx", "viewer"):
        assert any(source in line for line in lines)
    assert "ExecutionProvider" in log.read_text()


def test_up_serves_on_ipv6_and_lets_a_transfer_finish_after_sigterm(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    port, log, picture = free_ports(8), tmp_path / "log", images.read(sample(height=32, width=32))
    with up(log, port, "--host=::1", f"--metrics-port={port + 4}", OMP_NUM_THREADS="4,2") as process:
        wait_for(lambda: "Ready" in log.read_text() or process.poll() is not None, 180)
        url = f"http://[::1]:{port}"
        assert url in log.read_text()
        assert topolink.send(picture, via=f"[::1]:{port + 1}", seed=0).acked

        def slowly():
            yield (file := images.encode(picture))[:100]
            wait_for(
                lambda: (
                    'under_way{service="viewer"} 1'
                    in httpx2.get(f"http://[::1]:{port + 7}", trust_env=False).text
                )
            )
            process.terminate()
            time.sleep(8)
            yield file[100:]

        assert httpx2.post(f"{url}/api/report", content=slowly(), trust_env=False, timeout=60).json()["acked"]
        assert process.wait(30) == 0


def test_up_fails_loudly_if_cuda_is_demanded_and_missing(tmp_path):
    log = tmp_path / "log"
    with up(log, free_ports(4), TOPOLINK_DEVICE="cuda", CUDA_VISIBLE_DEVICES="") as process:
        assert process.wait(180) == 1
        assert_all_ended(process, log)
    assert "no working CUDA" in log.read_text()
    assert "Ready" not in log.read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["up", "--port={}", "--grpc-port={}"],
        ["serve", "viewer", "--port={}"],
        ["serve", "--metrics=:{}", "rx"],
    ],
    ids=["up", "viewer", "metrics"],
)
def test_a_port_in_use_is_named(arguments):
    port = free_ports(4)
    with socket.create_server(("127.0.0.1", port)):
        arguments = [each.format(port + each.startswith("--grpc")) for each in arguments]
        done = subprocess.run([*TOPOLINK, *arguments], capture_output=True, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert str(port) in line
    assert "in use" in line
