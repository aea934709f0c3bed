"""The worst channels and the oddest pictures: a picture or a clear refusal, and never a false ACK."""

import subprocess
import sys
import zlib
from itertools import product

import numpy as np
import pytest
from PIL import Image

import topolink
from topolink.radio.channel import fading
from topolink.samples import sample
from topolink.sources import images

NOISE = np.random.default_rng(0).integers(256, size=(4000, 3), dtype=np.uint8)
PICTURES = {
    "photo": sample(height=48, width=64),
    "black": np.zeros((48, 64, 3), np.uint8),
    "white": np.full((48, 64, 3), 255, np.uint8),
    "noise": NOISE[:3072].reshape(48, 64, 3),
    "1x1": NOISE[:1, None],
    "1x4000": sample(height=1, width=4000),
    "4000x1 of noise": NOISE[:, None],
}


@pytest.mark.parametrize("channel_name", ["awgn", "rayleigh"])
@pytest.mark.parametrize(
    ("snr_db", "expected_snr_db"), [(-30, -30), (-30, 10), (10, 10), (100, 100), (0, 100)]
)
@pytest.mark.parametrize("name", PICTURES)
def test_no_extreme_brings_a_false_ack(name, snr_db, expected_snr_db, channel_name):
    result = topolink.send(
        PICTURES[name], snr_db=snr_db, expected_snr_db=expected_snr_db, channel=channel_name, seed=0
    )
    assert result.image.shape == PICTURES[name].shape
    assert not result.acked or result.psnr_db >= 32
    assert result.acked or snr_db < 100 or "noise" in name


@pytest.mark.parametrize("perfect_csi", [False, True])
@pytest.mark.parametrize("dead", [slice(None), slice(None, None, 2)], ids=["all slots", "every other slot"])
def test_a_fade_of_zero_is_survived_or_not_acked(monkeypatch, dead, perfect_csi):
    draw = fading.complex_gaussian

    def with_dead_gains(count, power, rng):
        values = draw(count, power, rng)
        values[dead] = 0
        return values

    monkeypatch.setattr(fading, "complex_gaussian", with_dead_gains)
    result = topolink.send(
        PICTURES["photo"], channel="rayleigh", slot=64, perfect_csi=perfect_csi, max_ratio=8, seed=0
    )
    assert result.acked == (dead.step == 2) == (result.psnr_db >= 32)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize(("width", "height"), [(9000, 9000), (60_000, 60_000), (20_000, 2)])
def test_an_image_past_the_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, width, height):
    png = bytearray(images.encode(np.array(Image.new("RGB", (1, 1)))))
    png[16:24] = width.to_bytes(4) + height.to_bytes(4)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    (tmp_path / "huge.png").write_bytes(png)
    capped = 'ulimit -d 200000 -t 20; OMP_NUM_THREADS=1 exec "$@"'
    command = ["bash", "-c", capped, "-", sys.executable, "-m", "topolink_cli", "send", tmp_path / "huge.png"]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "above the limit of" in line


def test_one_pixel_stripes_get_true_acks():
    shortfalls = []
    for side, target_psnr in product(range(48, 144, 8), (25, 32)):
        stripes = np.zeros((side, side, 3), np.uint8)
        stripes[:, ::2] = 255
        result = topolink.send(stripes, target_psnr=target_psnr, seed=side)
        assert result.acked
        shortfalls.append(target_psnr - result.psnr_db)
    assert max(shortfalls) < 1
    assert np.mean(np.array(shortfalls) > 0) <= 0.05
