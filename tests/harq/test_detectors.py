import numpy as np
import pytest

import topolink
from topolink import models
from topolink.codecs.base import EncodingPlan, Reconstruction
from topolink.detectors import sketch
from topolink.detectors.base import Arrival, Detector
from topolink.detectors.learned import Tda
from topolink.messages import Estimate
from topolink.parts import DETECTORS
from topolink.radio.channel import complex_gaussian
from topolink.samples import sample
from topolink.sources.images import quality

IMAGE = sample("shapes", 96, 128) // 2 + sample(height=96, width=128) // 2
KINDS = {
    "landscape": lambda seed: sample(height=96, width=128, seed=seed),
    "small": lambda seed: sample("shapes", 32, 32, seed),
    "dark": lambda seed: sample("shapes", 80, 100, seed) // 6,
    "flat": lambda seed: np.full((50, 70, 3), 51 * (seed % 6), np.uint8),
    "text": lambda seed: sample("text", 90, 120, seed),
}


def noisy(image, psnr_db, seed=0):
    noise = np.random.default_rng(seed).normal(0, quality.mse_of(psnr_db) ** 0.5, image.shape)
    return (image + noise).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("psnr_db", [29, 32, 36])
def test_the_sketch_estimates_the_error_without_bias_and_as_closely_as_theory_says(psnr_db):
    target, count = quality.mse_of(32), 512
    wrapped, pictures = (
        sketch.wrap(sketch.sums(IMAGE, count, target)),
        [noisy(IMAGE, psnr_db, s) for s in range(40)],
    )
    ratios = [
        sketch.estimate_mse(wrapped, each, count, target) / quality.mse(IMAGE, each) for each in pictures
    ]
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)
    rounding = 0.85**2 / 12 * target / quality.mse_of(psnr_db)
    assert np.std(ratios) < 1.4 * np.sqrt(2 / count) * (1 + rounding)


@pytest.mark.parametrize("wrong", [IMAGE[::-1], IMAGE + 20, IMAGE[..., ::-1], noisy(IMAGE, 15)])
def test_a_wrapped_sketch_does_not_mistake_a_far_picture_for_a_near_one(wrong):
    target = quality.mse_of(32)
    assert sketch.estimate_mse(sketch.wrap(sketch.sums(IMAGE, 64, target)), wrong, 64, target) > 2 * target


@pytest.mark.parametrize("kind", KINDS)
def test_an_ack_means_that_the_target_is_met(kind):
    misses_db = []
    for seed in range(20):
        target, snr_db = (28, 32, 36)[seed % 3], (7, 10, 13, 16)[seed % 4]
        options = {"snr_db": snr_db, "expected_snr_db": 10, "channel": ("awgn", "rayleigh")[seed % 5 == 0]}
        result = topolink.send(KINDS[kind](seed), target_psnr=target, max_ratio=8, seed=seed, **options)
        assert result.acked
        misses_db.append(target - result.psnr_db)
    assert max(misses_db) < 1
    assert np.mean(np.array(misses_db) > 0) <= 0.1


@pytest.mark.parametrize("seed", range(3))
def test_the_decoders_claim_needs_the_sketch_behind_it_where_few_analog_symbols_came(seed):
    detector, picture = DETECTORS.find("network")(32, models.load()), noisy(IMAGE, 31.5, seed)
    side_info = detector.side_info(IMAGE, EncodingPlan(b""), 30)
    seen = Reconstruction(picture, lambda: picture, modelled_mse=quality.mse_of(35))
    assert detector.judge(side_info, Arrival(seen, 10, 140, 3, 1)).low_db < 32


def echo(symbols, rng):
    return symbols + 0.25 * np.roll(symbols, 1) + complex_gaussian(len(symbols), 0.1, rng)


def carrier_offset(symbols, rng):
    return symbols * np.exp(1e-4j * np.arange(len(symbols))) + complex_gaussian(len(symbols), 0.1, rng)


@pytest.mark.parametrize("channel", ["clip(1)", "jammer", "impulses", "rayleigh(1e-3)", echo, carrier_offset])
def test_acks_stay_true_on_channels_that_the_detector_never_trained_on(channel):
    results = [topolink.send(IMAGE, channel=channel, target_psnr=33, seed=seed) for seed in range(12)]
    acked_db = [result.psnr_db for result in results if result.acked]
    assert len(acked_db) >= 9
    assert min(acked_db) > 32
    assert sum(psnr_db < 33 for psnr_db in acked_db) <= 1


@pytest.mark.parametrize(
    ("channel", "fits"), [("awgn", True), ("rayleigh", True), ("clip(1)", False), (echo, False)]
)
def test_decoded_symbols_show_whether_the_channel_is_as_assumed(channel, fits):
    seen = []

    class Watching(Detector):
        def judge(self, side_info, arrival):
            seen.append(arrival.channel_fits)
            return Estimate.exactly(60)

    for seed in range(8):
        topolink.send(sample("text", 128, 192), channel=channel, detector=Watching, seed=seed)
    assert seen == [fits] * 8


def test_the_interval_is_narrow_and_holds_the_truth():
    results = [topolink.send(IMAGE, target_psnr=30 + seed, seed=seed) for seed in range(10)]
    estimates = [(result.rounds[-1].estimate, result.psnr_db) for result in results]
    assert sum(each.low_db <= true_db <= each.high_db for each, true_db in estimates) >= 8
    assert np.median([each.high_db - each.low_db for each, _ in estimates]) < 2.5


@pytest.mark.parametrize("detector", ["network", "no-tda", "sketch", "snr", "oracle"])
def test_every_detector_ends_a_transfer_in_an_ack_near_the_target(detector):
    results = [topolink.send(IMAGE, target_psnr=34, detector=detector, seed=seed) for seed in range(5)]
    assert all(result.acked and result.psnr_db >= 34 for result in results)
    assert np.median([result.psnr_db for result in results]) < 41


def test_topology_alone_passes_a_lenient_target_and_not_a_strict_one_at_the_same_picture():
    detector, picture = Tda(32, models.load()), noisy(IMAGE, 40)
    side_info = detector.side_info(IMAGE, EncodingPlan(b""), 20_000)
    exact, near = (
        detector.judge(side_info, Arrival(Reconstruction(each, lambda: picture), 10, 3000, 2000, 1)).low_db
        for each in (IMAGE, picture)
    )
    assert exact > 40 > near > 20
    assert topolink.send(IMAGE, target_psnr=24, detector="tda", seed=0).acked


def test_the_oracle_knows_the_true_psnr_and_so_cannot_be_a_service(services):
    result = topolink.send(IMAGE, detector="oracle", seed=0)
    assert result.rounds[-1].estimate.low_db == result.psnr_db >= 32
    with pytest.raises(ValueError, match="oracle"):
        topolink.send(IMAGE, detector="oracle", via=services.transmitter)


@pytest.mark.parametrize("name", ["network", "tda", "sketch"])
def test_a_detector_goes_by_the_picture_and_not_only_by_the_decoders_claim(name):
    detector = DETECTORS.find(name)(32, models.load())
    side_info = detector.side_info(IMAGE, EncodingPlan(b""), 20_000)

    def verdict_db(picture):
        seen = Reconstruction(picture, lambda: picture, modelled_mse=quality.mse_of(33))
        return detector.judge(side_info, Arrival(seen, 10, 3000, 2000, 1)).low_db

    assert verdict_db(noisy(IMAGE, 14)) < min(32, verdict_db(IMAGE) - 1)
