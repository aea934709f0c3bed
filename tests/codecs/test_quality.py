"""The shipped model, through `topolink.send`."""

from itertools import pairwise

import numpy as np
import pytest

import topolink
from topolink.codecs.base import Goal
from topolink.codecs.digital.avif import Avif
from topolink.radio.link_estimate import LinkEstimate
from topolink.samples import sample
from topolink.sources.images import quality

IMAGE = sample("shapes", 128, 192) // 2 + sample(height=128, width=192) // 2


def psnr_db(**options):
    return topolink.send(IMAGE, **{"ratio": "1/16", "seed": 0} | options).psnr_db


def rises(values):
    return all(low < high for low, high in pairwise(values))


def test_psnr_is_that_of_8_bit_rgb():
    assert quality.psnr_db(np.zeros((2, 2, 3), np.uint8), np.full((2, 2, 3), 255, np.uint8)) == 0
    assert quality.psnr_db(IMAGE, IMAGE ^ 1) == pytest.approx(48.1308, abs=1e-4)


@pytest.mark.parametrize("codec", ["default", "analog"])
def test_psnr_rises_with_every_step_of_snr(codec):
    assert rises([psnr_db(snr_db=snr_db, codec=codec) for snr_db in (-5, 1, 4, 7, 10, 13, 20, 25)])


@pytest.mark.parametrize("codec", ["default", "analog", "digital"])
def test_psnr_rises_with_every_step_of_ratio(codec):
    assert rises([psnr_db(ratio=1 / divisor, codec=codec) for divisor in (96, 48, 24, 12, 6)])


def test_without_feedback_the_default_codec_fades_where_the_digital_one_falls():
    worse = {"snr_db": 4, "expected_snr_db": 10, "rounds": 1}
    assert psnr_db(**worse) > psnr_db(rounds=1) - 6
    assert psnr_db(snr_db=0, expected_snr_db=10, rounds=1, codec="digital") < 20


def test_with_feedback_a_wrong_expectation_costs_little():
    assert psnr_db(snr_db=4, expected_snr_db=10) > psnr_db(snr_db=4) - 0.5


@pytest.mark.parametrize("codec", ["default", "analog", "digital"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (17, 1), (33, 47)])
def test_any_size_arrives_in_its_own_shape(shape, codec):
    image = sample(height=64, width=300)[: shape[0], : shape[1]]
    result = topolink.send(image, codec=codec, seed=0)
    assert result.image.shape == image.shape
    assert result.image.dtype == np.uint8
    assert result.psnr_db > 31


def test_a_dark_picture_has_no_colour_cast():
    image = IMAGE // 12
    received = topolink.send(image, ratio="1/96", snr_db=1, seed=0).image
    assert abs(received.mean((0, 1)) - image.mean((0, 1))).max() < 0.5


def test_the_digital_codec_fits_a_thumbnail_into_a_third():
    result = topolink.send(IMAGE[::4, ::6], ratio="1/3", codec="digital", seed=0)
    assert result.acked
    assert result.psnr_db > 30


def test_kodak_scores_what_the_docs_say(shared):
    paths = sorted((shared / "data/kodak").glob("*.png"))
    results = [topolink.send(path, ratio=1 / 16, seed=seed) for seed, path in enumerate(paths)]
    assert len(results) == 24
    assert max(result.channel_uses for result in results) <= 73_728
    assert np.mean([result.psnr_db for result in results]) == pytest.approx(35.38, abs=0.05)


@pytest.mark.parametrize(("margin_db", "expected_snr_db"), [(None, 10), (1, 10), (1, 1)])
def test_without_feedback_bits_decode_down_to_the_margin(margin_db, expected_snr_db):
    options = {"rounds": 1, "ratio": "1/16", "margin_db": margin_db, "expected_snr_db": expected_snr_db}
    results = [
        topolink.send(IMAGE, snr_db=expected_snr_db - (margin_db or 8), seed=seed, **options)
        for seed in range(25)
    ]
    assert sum(result.acked for result in results) >= 24


def test_without_feedback_the_base_layer_is_kept_and_a_smaller_margin_gives_more():
    assert rises([psnr_db(rounds=1, codec="analog"), psnr_db(rounds=1), psnr_db(rounds=1, margin_db=1)])


def test_past_the_margin_a_coarse_picture_arrives():
    image = sample(height=256, width=384)
    result = topolink.send(image, ratio="1/16", rounds=1, expected_snr_db=10, snr_db=-4, seed=0)
    assert not result.acked
    assert not result.lost
    assert result.psnr_db > quality.psnr_db(image, np.full_like(image, 128)) + 4


@pytest.mark.parametrize("cell", [1, 3])
def test_a_lower_target_costs_the_digital_codec_no_more(cell):
    board = np.stack([(np.indices((64, 64)) // cell).sum(0) % 2 * 255] * 3, -1).astype(np.uint8)
    encoder = Avif().encoder(board)
    sizes = [len(encoder.plan(LinkEstimate(10), Goal(10**5, target)).bits) for target in (20, 26, 32, 40, 50)]
    assert sizes == sorted(sizes)
