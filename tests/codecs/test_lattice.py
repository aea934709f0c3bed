import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import topolink
from topolink.codecs.default import lattice
from topolink.samples import as_jpeg, sample

GRAIN = np.random.default_rng(0).integers(24, size=(203, 261, 1), dtype=np.uint8)
PHOTO = sample("shapes", 203, 261) // 3 + sample(height=203, width=261) // 2 + GRAIN + 4


def steps_of(quality):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(file).quantization[0])


@given(st.integers(30, 80))
def test_the_steps_found_in_the_pixels_are_those_of_the_file(quality):
    image, steps = as_jpeg(PHOTO, quality), steps_of(quality)
    low = [1, 2, 8, 9, 10, 16, 17]
    assert lattice.find(image)[low].tolist() == steps[low].tolist()


@pytest.mark.parametrize(
    "image", [PHOTO, as_jpeg(PHOTO, 60)[3:, 3:], sample("text", 200, 300), PHOTO[:1], 0 * PHOTO], ids=range(5)
)
def test_other_pictures_have_no_lattice(image):
    assert lattice.find(image) is None


@pytest.mark.parametrize(("ratio", "least_gain_db"), [("1/10", 1), ("1", -0.5)])
def test_a_jpeg_gains_by_its_lattice_unless_it_arrives_all_but_exact(monkeypatch, ratio, least_gain_db):
    image = as_jpeg(PHOTO, 50)
    snapped = topolink.send(image, ratio=ratio, seed=0)
    monkeypatch.setattr(lattice, "find", lambda _: None)
    plain = topolink.send(image, ratio=ratio, seed=0)
    assert min(snapped.psnr_db, 70) - min(plain.psnr_db, 70) > least_gain_db


@pytest.mark.parametrize("target_psnr", [36, 42, 48, 54, 60])
def test_a_jpeg_is_acked_only_at_its_target(target_psnr):
    result = topolink.send(as_jpeg(PHOTO, 50), target_psnr=target_psnr, seed=0)
    assert result.acked
    assert result.psnr_db >= target_psnr
