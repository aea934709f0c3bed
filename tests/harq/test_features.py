import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import topolink
from tests.tools import gudhi_distances
from topolink.codecs.base import Foresight, Reconstruction
from topolink.detectors.features import FeatureJudge, Findings
from topolink.samples import as_jpeg, sample, specks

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
    assert max(distances) <= 15
    assert sum(distance > 12 for distance in distances) <= 1


@pytest.mark.parametrize("name", ["text", "stars"])
def test_the_promise_holds_for_sparse_pictures_through_a_hard_limiter(name):
    results = [topolink.send(sample(name, 192, 256), channel="clip(1)", seed=seed) for seed in range(4, 10)]
    assert all(result.acked and result.channel_uses < 40_000 for result in results)
    assert max(result.feature_distance for result in results) <= 40
    assert sum(result.feature_distance > 32 for result in results) <= 1


def test_a_nak_names_tiles_and_the_services_mend_them_alike(services):
    image = sample(height=128, width=192)
    here = [topolink.send(image, target_psnr=26, keep_features=20, seed=seed) for seed in range(6)]
    named = next(result for result in here if any(each.failing_tiles for each in result.rounds))
    assert "features are lost in" in next(each.reason for each in named.rounds if each.failing_tiles)
    assert named.acked
    there = topolink.send(image, target_psnr=26, keep_features=20, seed=named.seed, via=services.transmitter)
    assert there.rounds == named.rounds
    assert np.array_equal(there.image, named.image)


@given(st.integers(1, 96), st.integers(1, 128), st.sampled_from([2.0, 12.0, 32.0, 255.0]))
def test_probes_pass_the_original_and_name_only_tiles_that_are_far_from_it(height, width, limit):
    image = IMAGE[:height, :width]
    judge, foreseen = FeatureJudge(limit), as_jpeg(image, 5)
    noise = np.ones((-(-height // 16), -(-width // 16)))
    side_info = judge.side_info(image, Foresight(foreseen, noise, 40.0), 10**6)
    assert judge.side_info_size(side_info + b"\xff\x01") == len(side_info)
    assert judge.judge(side_info, Reconstruction(image, weighted_mse=40.0)) == Findings()
    distances = gudhi_distances(image, foreseen).ravel()
    failing = set(judge.judge(side_info, Reconstruction(foreseen)).failing_tiles)
    assert set(np.flatnonzero(distances > 1.25 * limit + 2)) <= failing
    assert failing <= set(np.flatnonzero(distances > 0.7 * limit))


def test_more_noise_than_was_foreseen_is_no_ack():
    judge = FeatureJudge(32.0)
    side_info = judge.side_info(IMAGE, Foresight(IMAGE, np.full((6, 8), 9.0), 40.0), 1000)
    assert 2 < judge.judge(side_info, Reconstruction(IMAGE, weighted_mse=80.0)).excess_noise_db < 3


@given(st.binary(min_size=1, max_size=80))
def test_any_bits_give_findings_or_a_clear_error(bits):
    judge = FeatureJudge(32.0)
    try:
        found = judge.judge(bits[: judge.side_info_size(bits)], Reconstruction(IMAGE, weighted_mse=1.0))
    except ValueError as error:
        assert "the bits received" in str(error)
    else:
        assert set(found.failing_tiles) <= set(range(12))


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


def test_probes_that_do_not_fit_the_budget_rule_out_an_ack():
    judge, foresight = FeatureJudge(12.0), Foresight(as_jpeg(IMAGE, 5), np.ones((6, 8)), 40.0)
    whole = judge.side_info(IMAGE, foresight, 10**6)
    assert judge.side_info(IMAGE, foresight, len(whole)) == whole
    cut = judge.side_info(IMAGE, foresight, len(whole) - 8)
    assert len(cut) == 2
    assert judge.judge(cut, Reconstruction(IMAGE, weighted_mse=1.0)) != Findings()


def test_a_tile_that_barely_passed_is_not_named_when_a_later_burst_moves_it_a_little():
    def with_dot(contrast):
        return np.pad(np.full((1, 1, 3), contrast, np.uint8), ((9, 22), (9, 22), (0, 0)))

    def failing(judge, contrast):
        return judge.judge(side_info, Reconstruction(with_dot(contrast), weighted_mse=1.0)).failing_tiles

    judge = FeatureJudge(32.0)
    side_info = judge.side_info(with_dot(200), Foresight(with_dot(174), np.ones((2, 2)), 1.0), 1000)
    barely = min(each for each in range(150, 200) if not failing(FeatureJudge(32.0), each))
    assert [failing(judge, barely - each) for each in (0, 3, 12, 4, 2, 4)] == [(), (), (0,), (0,), (), ()]
