import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import topolink
from tests.tools import gudhi_distances
from topolink.codecs.base import Foresight
from topolink.detectors.features import FeatureJudge
from topolink.samples import as_jpeg, sample, specks
from topolink.tda.feature_distance import feature_distance

IMAGE = sample("text", 96, 128) // 2 + sample(height=96, width=128) // 2


def sparse(kind, seed):
    rng, page = (
        np.random.default_rng(seed),
        Image.new("RGB", (224, 160), "black" if kind == "stars" else "white"),
    )
    draw = ImageDraw.Draw(page)
    for x, y in rng.integers(4, 150, (8 if kind == "stars" else 1, 2)).tolist():
        if kind == "text":
            draw.text((x // 4, y - 4), "Small print counts", (60, 60, 60))
        else:
            draw.rectangle((x, y, x + 2 * (kind == "dot"), y + 2 * (kind == "dot")), (150, 150, 150))
    return np.array(page)


@pytest.mark.parametrize("kind", ["text", "dot", "stars"])
def test_small_things_survive_an_ack_by_default_and_not_when_it_is_off(kind):
    for seed in range(3):
        image = sparse(kind, seed)
        kept, plain = (topolink.send(image, keep_features=each, seed=seed) for each in (None, "off"))
        assert kept.acked
        assert kept.feature_distance == pytest.approx(gudhi_distances(image, kept.image).max())
        assert kept.feature_distance <= 32 < plain.feature_distance


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"channel": "rayleigh"},
        {"snr_db": 3, "expected_snr_db": 10},
        {"codec": "analog"},
        {"harq": "chase"},
    ],
    ids=str,
)
def test_a_tight_limit_holds(options):
    results = [topolink.send(IMAGE, keep_features=12, max_ratio=4, seed=seed, **options) for seed in range(8)]
    distances = [result.feature_distance for result in results if result.acked]
    assert len(distances) >= 7
    assert max(distances) <= 12


@pytest.mark.parametrize("name", ["text", "stars"])
def test_the_promise_holds_for_sparse_pictures_through_a_hard_limiter(name):
    results = [topolink.send(sample(name, 192, 256), channel="clip(1)", seed=seed) for seed in range(4, 10)]
    assert all(result.acked and result.channel_uses < 40_000 for result in results)
    assert max(result.feature_distance for result in results) <= 32


def test_a_nak_names_tiles_and_the_services_mend_them_alike(services):
    image = sample(height=128, width=192)
    here = [topolink.send(image, target_psnr=26, keep_features=20, seed=seed) for seed in range(6)]
    named = next(result for result in here if any(each.failing_tiles for each in result.rounds))
    assert "features may be lost in" in next(each.reason for each in named.rounds if each.failing_tiles)
    assert named.acked
    there = topolink.send(image, target_psnr=26, keep_features=20, seed=named.seed, via=services.transmitter)
    assert there.rounds == named.rounds
    assert np.array_equal(there.image, named.image)


def side_info_for(judge, original, foreseen, spare_bytes=10**6):
    noise = np.ones([-(-side // 16) for side in original.shape[:2]])
    return judge.side_info(original, Foresight(foreseen, noise), spare_bytes)


@given(
    st.integers(1, 96), st.integers(1, 128), st.sampled_from([2.0, 12.5, 32.0, 80.0, 255.0]), st.booleans()
)
def test_barcodes_pass_the_original_and_name_only_tiles_that_are_far_from_it(height, width, limit, grey):
    image = IMAGE[:height, :width, [0, 0, 0] if grey else [0, 1, 2]]
    judge, foreseen = FeatureJudge(limit), as_jpeg(image, 5)
    side_info = side_info_for(judge, image, foreseen)
    assert judge.side_info_size(side_info + b"\xff\x01") == len(side_info)
    assert judge.failing_tiles(side_info, image) == ()
    distances = gudhi_distances(image, foreseen).ravel()
    failing = set(judge.failing_tiles(side_info, foreseen))
    assert set(np.flatnonzero(distances > limit)) <= failing <= set(np.flatnonzero(distances > 0.7 * limit))


@pytest.mark.parametrize("limit", [3.0, 12.5, 32.0, 50.0])
def test_no_unforeseen_damage_past_the_limit_passes(limit):
    rng, judge, passed = np.random.default_rng(0), FeatureJudge(limit), []
    for top, left in rng.integers(0, 64, (300, 2)).tolist():
        original = IMAGE[top : top + 20, left : left + 20]
        damage = rng.laplace(0, rng.uniform(0.05, 0.35) * limit, original.shape)
        received = (original + damage).round().clip(0, 255).astype(np.uint8)
        if not judge.failing_tiles(side_info_for(judge, original, original), received):
            passed.append(feature_distance(original, received))
    assert 50 < len(passed) < 250
    assert 0.9 * limit < max(passed) <= limit


@given(st.binary(min_size=1, max_size=80))
def test_any_bits_give_tiles_or_a_clear_error(bits):
    judge = FeatureJudge(32.0)
    try:
        failing = judge.failing_tiles(bits[: judge.side_info_size(bits)], IMAGE)
    except ValueError as error:
        assert "the bits received" in str(error)
    else:
        assert set(failing) <= set(range(12))


@pytest.mark.parametrize("detector", ["no-tda", "sketch", "oracle"])
def test_the_other_detectors_promise_the_psnr_alone(detector):
    image = sparse("stars", 0)
    usual, off = (
        topolink.send(image, detector=detector, keep_features=each, seed=0) for each in (None, "off")
    )
    assert usual.rounds == off.rounds


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep_features": 0}, "keep_features must be off or a number from 2 to 255"),
        ({"keep_features": "on"}, "keep_features must be"),
        ({"keep_features": 12, "ratio": "1/16"}, "not with a ratio"),
        ({"keep_features": 12, "codec": "digital"}, "cannot keep features"),
    ],
)
def test_a_promise_that_cannot_be_given_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        topolink.send(IMAGE, **options)


def test_a_flat_picture_with_specks_does_not_overshoot_its_target_in_one_top_up():
    pictures = [specks(np.random.default_rng(seed), 192, 256) for seed in range(12)]
    results = [topolink.send(each, keep_features="off", seed=seed) for seed, each in enumerate(pictures)]
    assert all(result.acked for result in results)
    assert max(result.channel_uses for result in results) < 3000


def test_a_flat_picture_of_any_shade_takes_few_channel_uses():
    results = [topolink.send(np.full((50, 70, 3), shade, np.uint8), seed=8) for shade in range(0, 256, 17)]
    assert all(result.acked and result.channel_uses < 500 for result in results)


def test_barcodes_that_do_not_fit_the_budget_rule_out_an_ack():
    judge = FeatureJudge(12.0)
    whole = side_info_for(judge, IMAGE, IMAGE)
    assert side_info_for(judge, IMAGE, IMAGE, len(whole)) == whole
    cut = side_info_for(judge, IMAGE, IMAGE, len(whole) - 8)
    assert len(cut) == 1
    assert judge.failing_tiles(cut, IMAGE) == tuple(range(12))


def test_a_tile_that_barely_passes_is_named_only_beside_one_that_fails():
    def with_dots(*contrasts):
        picture = np.zeros((32, 96, 3), np.uint8)
        picture[9, 9::32] = np.array(contrasts)[:, None]
        return picture

    judge, original = FeatureJudge(32.0), with_dots(201, 201, 201)
    side_info = side_info_for(judge, original, original)
    assert judge.failing_tiles(side_info, with_dots(190, 171, 171)) == ()
    assert judge.failing_tiles(side_info, with_dots(190, 171, 168)) == (1, 2)
