"""The Go and Node clients, grpcurl and the documented channel, against live services."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import topolink
from tests.tools import ROOT, documented, free_ports, need, program, wait_for
from topolink import models
from topolink.rpc.client import is_serving
from topolink.samples import sample
from topolink.sources import images
from topolink_tx import service as tx_service


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    for name in ("go", "make", "protoc", "protoc-gen-go", "protoc-gen-go-grpc"):
        program(name)
    libraries = Path(os.environ.get("TOPOLINK_GO_LIBRARIES", "/usr/share/gocode"))
    need("Debian 13's gRPC for Go", (libraries / "src/google.golang.org/grpc/credentials/insecure").exists())
    folder = tmp_path_factory.mktemp("go")
    for name in ("Makefile", "main.go"):
        shutil.copy(ROOT / "clients/go" / name, folder)
    command = ["make", "debian", f"PROTO={ROOT / 'proto'}", f"LIBRARIES={libraries}"]
    subprocess.run(command, cwd=folder, check=True)
    return [folder / "topolink-send"]


@pytest.fixture(scope="module")
def node():
    need("npm ci in clients/node", (ROOT / "clients/node/node_modules").is_dir())
    return [program("node"), ROOT / "clients/node/send.js"]


@pytest.fixture(params=["go", "node"])
def run(request, services, tmp_path):
    command = request.getfixturevalue(request.param)
    return lambda *arguments: subprocess.run(
        [*command, f"--via={services.transmitter}", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.fixture
def photo(tmp_path):
    images.save(sample(height=96, width=144), tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file above gRPC's 4 MiB limit on a message, whose picture comes back in several pieces."""
    path = tmp_path_factory.mktemp("large") / "large.png"
    noise = np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8)
    path.write_bytes(images.encode(noise) + bytes(4 << 20))
    return path


@pytest.mark.parametrize(
    "options",
    [{}, {"snr_db": 0, "target_psnr": 29}, {"snr_db": -2.5, "channel": "rayleigh", "ratio": "1/3"}],
    ids=str,
)
def test_a_client_prints_the_rounds_and_saves_the_librarys_pixels(run, photo, options):
    options = options | {"seed": 2**64 - 1}
    done = run(*(f"--{name.replace('_', '-')}={value}" for name, value in options.items()), photo)
    expected = topolink.send(photo, **options)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        *(
            f"round {each.index + 1}  {'ACK' if each.ack else 'NAK'}  "
            f"{each.channel_uses} symbols: {each.reason}"
            for each in expected.rounds
        ),
        f"saved received.png, seed {expected.seed}",
    ]
    assert np.array_equal(images.load(photo.with_name("received.png")), expected.image)


def test_a_client_ignores_a_proxy_in_the_environment(run, photo, monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_ports()}")
    assert run(photo).returncode == 0


def test_a_client_keeps_a_deep_pictures_values_a_files_mode_and_its_link(run, photo):
    values = images.load(photo)[..., 0] / np.float32(255)
    images.save(values, photo.with_suffix(".tif"))
    refused = run("photo.tif")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert ".tif" in refused.stderr

    (private := photo.with_name("private.tif")).touch(0o600)
    photo.with_name("link.tif").symlink_to(private)
    assert run("--seed=0", "-o", "link.tif", "photo.tif").returncode == 0
    assert np.array_equal(images.read(private).values, topolink.send(values, seed=0).values)
    assert private.stat().st_mode & 0o777 == 0o600


def test_a_client_fails_on_a_lost_picture(run, photo):
    # The budget holds the header, but not the parity that these fades call for.
    options = {"channel": "rayleigh", "snr_db": 0, "ratio": "1/260"}
    with pytest.warns(UserWarning, match="lost"):
        seed = next(seed for seed in range(50) if topolink.send(photo, seed=seed, **options).lost)
    done = run("--channel=rayleigh", "--snr-db=0", "--ratio=1/260", f"--seed={seed}", photo)
    assert (done.returncode, list(photo.parent.iterdir())) == (1, [photo])
    assert "the picture was lost" in done.stderr


def test_a_client_sends_and_fetches_in_pieces(run, large, tmp_path):
    assert run("--ratio=1/2", "--seed=0", "-o", "out.png", large).returncode == 0
    assert (tmp_path / "out.png").stat().st_size > 1 << 20
    assert images.load(tmp_path / "out.png").shape == (640, 640, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jpg"], "missing.jpg"),
        ([__file__], "not an image"),
        (["--ratio=0.0001", "photo.jpg"], "too small for the header"),
        (["--channel=foam", "photo.jpg"], "channel must be one of"),
        (["-o", "./photo.jpg", "photo.jpg"], "it is the input"),
        (["-o", "out.jpg", "photo.jpg"], "end its name in .png"),
        (["-o", "missing/out.png", "photo.jpg"], "missing/out.png"),
        (["--via=127.0.0.1:{port}", "photo.jpg"], "127.0.0.1:{port}"),
    ],
)
def test_a_client_fails_in_one_line_and_writes_nothing(run, photo, arguments, cause):
    port, before = free_ports(), photo.read_bytes()
    done = run(*(argument.format(port=port) for argument in arguments))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause.format(port=port) in line
    assert [path.read_bytes() for path in photo.parent.iterdir()] == [before]


def test_the_documented_grpcurl_call_works(services, large, tmp_path):
    program("grpcurl"), program("jq")
    script = documented("clients.md", "bash", "TransmitterService/Send")
    script = script.replace("127.0.0.1:50051", services.transmitter).replace(
        "127.0.0.1:50053", services.receiver
    )
    shutil.copy(large, tmp_path / "photo.jpg")
    script = script.replace('"target_psnr": 32', '"ratio": 0.5')
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True, timeout=120)
    expected = topolink.send(large, snr_db=5, seed=1, ratio=0.5)
    assert np.array_equal(images.load(tmp_path / "received.png"), expected.image)


def test_the_documented_channel_carries_a_transfer(services, photo, request):
    port = free_ports()
    script = documented("own-channel.md", "python", "def Carry")
    script = script.replace("127.0.0.1:50053", services.receiver).replace("50052", str(port))
    channel = subprocess.Popen([sys.executable, "-c", script])
    request.addfinalizer(channel.wait)
    request.addfinalizer(channel.terminate)
    transmitter = tx_service.start(models.load(), "127.0.0.1", 0, f"127.0.0.1:{port}", services.receiver)
    request.addfinalizer(transmitter.stop)
    wait_for(lambda: channel.poll() is not None or is_serving(f"127.0.0.1:{port}"))

    clipped = topolink.send(photo, seed=0, via=f"127.0.0.1:{transmitter.port}")
    assert clipped.acked
    assert clipped.psnr_db > 31
    assert not np.array_equal(clipped.image, topolink.send(photo, seed=0).image)
