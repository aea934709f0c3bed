"""The compose files on a real Docker engine."""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import httpx2
import numpy as np
import pytest

import topolink
from tests.tools import ROOT, free_ports, program, wait_for
from topolink import models
from topolink.samples import sample
from topolink.sources import images

pytestmark = pytest.mark.compose

IMAGE = "topolink-test"
PHOTO = images.encode(sample(height=256, width=384), "JPEG")
KILL_THE_SERVICE = r"kill -9 $(grep -lP '^PPid:\s1$' /proc/[0-9]*/status | cut -d/ -f3)"  # init's one child


class Stack:
    """A compose project on free ports, which leaves a user's own alone."""

    def __init__(self, engine, *overrides, **settings):
        self.engine, port = engine, free_ports(3)
        self.name, self.via = f"topolink-test-{port}", f"127.0.0.1:{port + 1}"
        self.http = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
        self.files = ["-fdocker-compose.yml", *(f"-fdocker-compose.{name}.yml" for name in overrides)]
        settings |= {"IMAGE": IMAGE, "VIEWER_PORT": port, "TX_PORT": port + 1, "RX_PORT": port + 2}
        self.environment = os.environ | {f"TOPOLINK_{name}": str(value) for name, value in settings.items()}

    def compose(self, *arguments):
        command = ["docker", "compose", "-p", self.name, *self.files, *arguments]
        return subprocess.run(
            command, cwd=ROOT, env=self.environment, check=True, stdout=subprocess.PIPE
        ).stdout

    @contextmanager
    def up(self):
        try:
            self.compose("up", "--wait", "--wait-timeout=180")
            yield self
        finally:
            print(self.compose("logs").decode())
            self.compose("down", "--volumes", "--timeout=2")

    def containers(self, service=None):
        labels = [f"com.docker.compose.project={self.name}"]
        labels += [f"com.docker.compose.service={service}"] if service else []
        return self.engine.containers.list(all=True, filters={"label": labels})

    def report(self, query=""):
        return self.http.post(f"/api/report?{query}", content=PHOTO)


@pytest.fixture(scope="module")
def engine():
    try:
        engine = docker.from_env()
        engine.ping()
    except docker.errors.DockerException:
        pytest.skip("needs a Docker engine")
    Stack(engine).compose("build")
    return engine


@pytest.fixture(scope="class")
def stack(engine):
    with Stack(engine).up() as running:
        yield running


@pytest.fixture
def proxy_image(engine):
    """The stock image; on an engine that cannot pull it, one made of this machine's nginx."""
    stock = re.search(r"PROXY_IMAGE:-(.+)}", (ROOT / "docker-compose.scale.yml").read_text())[1]
    with suppress(docker.errors.APIError):
        return engine.images.pull(stock).id
    nginx = Path(program("nginx")).parents[1] / "sbin/nginx"
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", nginx], text=True))
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        tar.add(nginx, "bin/nginx")
        tar.add(shutil.which("test"), "bin/test")
        for library in libraries:
            tar.add(library, library if "/ld-" in library else f"lib/{Path(library).name}")
        tar.add("/tmp", recursive=False)
    engine.api.import_image_from_data(archive.getvalue(), f"{IMAGE}-nginx")
    return f"{IMAGE}-nginx"


class TestTheDefaultStack:
    def test_it_is_healthy_confined_and_published_on_loopback_only(self, stack):
        published = {}
        for container in stack.containers():
            assert container.health == "healthy"
            assert container.attrs["HostConfig"]["Memory"] > 0
            assert int(container.exec_run("id -u").output) != 0
            published |= {port: each[0]["HostIp"] for port, each in container.ports.items() if each}
        assert published == dict.fromkeys(["8000/tcp", "50051/tcp", "50053/tcp"], "127.0.0.1")
        assert b"No module named" in container.exec_run(["python", "-c", "import torch"]).output

    def test_a_photo_goes_through_the_viewer_and_through_grpc(self, stack):
        picture = stack.http.post("/api/picture?seed=1", content=PHOTO)
        result = topolink.send(PHOTO, seed=1, via=stack.via)
        assert result.acked
        assert result.psnr_db > 31
        assert np.array_equal(images.load(picture.content), result.image)
        assert "topolink" in stack.http.get("/").text

    def test_nothing_is_compiled_after_the_build(self, stack):
        for query in ("channel=rayleigh", "codec=analog&detector=tda", "ratio=1/48&snr_db=0", "harq=chase"):
            stack.http.post(f"/api/rounds?{query}", content=PHOTO).raise_for_status()
        tiny = images.encode(sample(height=8, width=8))
        for query in ("snr_db=0&expected_snr_db=10", "codec=digital"):
            stack.http.post(f"/api/rounds?{query}", content=tiny).raise_for_status()
        changed = [each["Path"] for container in stack.containers() for each in container.diff() or ()]
        assert not [path for path in changed if path.endswith((".nbc", ".pyc"))]

    def test_a_receiver_killed_mid_transfer_is_named_and_comes_back(self, stack):
        (receiver,) = stack.containers("rx")
        query = "snr_db=-2&expected_snr_db=10&target_psnr=40&max_ratio=8&rounds=32&harq=arq"
        with stack.http.stream("POST", f"/api/rounds?{query}", content=images.encode(sample())) as response:
            events = map(json.loads, response.iter_lines(max_line_length=None))
            assert [next(events)["event"], next(events)["event"]] == ["started", "round"]
            receiver.exec_run(["sh", "-c", KILL_THE_SERVICE])
            *_, last = events
        detail = "the receiver at rx:50053 is down or cannot be reached"
        assert last == {"event": "failed", "status": 503, "detail": detail}

        wait_for(lambda: [each.health for each in stack.containers("rx")] == ["healthy"])
        assert stack.containers("rx")[0].attrs["RestartCount"] == 1
        assert stack.report().json()["acked"]

    def test_a_users_model_is_served_and_a_mismatch_is_refused_by_name(self, stack, tmp_path):
        folder = shutil.copytree(models.SHIPPED, tmp_path / "mine")
        mine = models.write(folder, {}, "mine").name
        stack.environment["TOPOLINK_MODEL"] = str(folder)
        stack.compose("up", "--wait", "--no-deps", "tx")
        refusal = stack.report().json()["detail"]
        assert refusal.startswith(f"the transmitter has model {mine}, but the receiver has default@")
        stack.compose("up", "--wait", "--no-deps", "rx")
        assert stack.report().json()["model"] == mine


def test_two_receivers_share_the_transfers_behind_the_proxy(engine, proxy_image):
    with Stack(engine, "scale", PROXY_IMAGE=proxy_image).up() as stack:
        tiny = images.encode(sample(height=32, width=32))
        ids = [stack.http.post("/api/report", content=tiny).json()["transfer_id"] for _ in range(24)]
        assert topolink.send(PHOTO, via=stack.via).acked
        logs = [container.logs().decode() for container in stack.containers("rx")]
        first, second = ({each for each in ids if each in log} for log in logs)
        assert first
        assert second
        assert sorted([*first, *second]) == sorted(ids)


def test_the_gpu_override_demands_cuda_of_both_ends(engine):
    services = json.loads(Stack(engine, "gpu").compose("config", "--format=json"))["services"]
    assert services["rx"]["build"]["args"] == {"GPU": "1"}
    assert {service["image"] for service in services.values()} == {f"{IMAGE}-gpu"}
    for name in ("tx", "rx"):
        assert services[name]["environment"]["TOPOLINK_DEVICE"] == "cuda"
        assert services[name]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
