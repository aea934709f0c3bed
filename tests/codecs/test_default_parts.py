import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topolink import models, quality
from topolink.codecs.default import levels, networks, transform
from topolink.codecs.default.codec import DefaultCodec
from topolink.codecs.default.plan import Aim
from topolink.codecs.default.schedule import Schedule
from topolink.radio.outlook import Outlook
from topolink.samples import sample

sides = st.integers(1, 70)


@pytest.fixture(scope="module")
def planner():
    return DefaultCodec(models.load()).planner


@given(sides, sides)
def test_the_transform_keeps_energy_and_gives_every_pixel_back(height, width):
    images = np.random.default_rng(height).integers(0, 256, (2, height, width, 3), np.uint8)
    planes, means = transform.to_planes(images)
    coefficients = transform.analyse(planes)
    assert np.square(coefficients).sum() == pytest.approx(np.square(planes).sum(), rel=1e-4)
    assert np.array_equal(
        transform.to_images(transform.synthesise(coefficients), means, height, width), images
    )


@given(sides, sides, st.sampled_from(["landscape", "text"]), st.integers(-5, 25), st.integers(50, 9000))
def test_the_receiver_reads_exactly_what_was_planned(planner, height, width, name, snr_db, symbols):
    plan = planner.plan(sample(name, 72, 72)[None, :height, :width], Outlook(snr_db), Aim(symbols))
    read = planner.read(plan.bits, height, width)
    for part in ("means", "skeleton", "levels"):
        assert np.array_equal(getattr(read, part), getattr(plan.base, part))


def test_a_periodic_picture_leaves_no_outlier_to_the_analog_symbols(planner):
    image = np.tile(sample(height=64, width=64), (12, 12, 1))
    plan = planner.plan(image[None], Outlook(0), Aim(image.size))
    assert np.array_equal(planner.read(plan.bits, 768, 768).skeleton, plan.base.skeleton)
    assert (abs(plan.residual) / levels.DEVIATION[plan.base.levels])[..., transform.DC].max() < 30


@pytest.mark.parametrize("target_db", [32, 36, 40])
def test_a_plan_of_nearly_all_bits_is_as_good_as_it_reckons(planner, target_db):
    image = sample("text", 128, 128) // 2 + sample(height=128, width=128) // 2
    aim = Aim(8 * image.size, quality.mse_of(target_db) * image.size)
    plan = planner.plan(image[None], Outlook(-3, fading=True), aim)
    assert np.square(plan.residual).mean() < 1.5 * levels.variances(plan.base.levels).mean()


@settings(max_examples=60)
@given(st.binary(max_size=300), sides, sides)
def test_any_bits_give_a_finite_picture_or_a_clear_error(bits, height, width):
    try:
        image = DefaultCodec(models.load()).decoder(bits, height, width).decode([]).image
    except ValueError as error:
        assert "the bits received" in str(error)
    else:
        assert image.shape == (height, width, 3)


@given(st.lists(st.tuples(st.integers(1, 900), st.integers(-5, 25)), min_size=1, max_size=4))
def test_each_burst_has_power_one_fits_its_length_and_lowers_the_error(bursts):
    coefficient_levels = np.random.default_rng(0).integers(30, 90, (1, 2, 3, 768), np.uint8)
    schedule = Schedule(coefficient_levels)
    for symbols, snr_db in bursts:
        before = schedule.groups.distortion(0, 1)
        sent = schedule.next(symbols, snr_db)
        assert len(set(sent.where)) == len(sent.where) <= 2 * symbols
        energy = sent.amplitude**2 @ levels.VARIANCE[coefficient_levels.ravel()[sent.where]]
        assert energy / (2 * symbols) == pytest.approx(1, rel=0.03)
        assert schedule.groups.distortion(0, 1) < before


def test_a_second_burst_brings_mostly_new_coefficients():
    schedule = Schedule(np.random.default_rng(0).integers(50, 60, (1, 2, 3, 768), np.uint8))
    first, second = (set(schedule.next(300, 10).where) for _ in range(2))
    assert len(second - first) > 0.9 * len(second) > 0


def test_tiles_of_a_large_picture_join_without_seams(monkeypatch):
    rng = np.random.default_rng(0)
    pictures = rng.standard_normal((1, 3, 16 * 26, 16 * 30), np.float32)
    states = rng.random((3, 1, 26, 30, 768), np.float32)
    network = networks.TiledNetwork(models.load(), "decoder")
    whole = network(pictures, *states)
    monkeypatch.setattr(networks, "_TILE", 8)
    for tiled, expected in zip(network(pictures, *states), whole, strict=True):
        assert abs(tiled - expected).max() < 0.05 * expected.std()
