import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import topolink
from topolink import models
from topolink.codecs.default import levels, tiling, transform
from topolink.codecs.default.bases import NO_BASIS, TokenBases, Transform
from topolink.codecs.default.codec import DefaultCodec
from topolink.codecs.default.colours import Colours
from topolink.codecs.default.schedule import Schedule
from topolink.codecs.default.sparse import DC_PLANE, WHOLE, Sparse, positions
from topolink.codecs.default.split import Aim
from topolink.radio.link_estimate import LinkEstimate
from topolink.samples import sample
from topolink.sources.images import quality

NO_EMPHASIS = np.zeros((1, 2, 3), np.uint8)
sides = st.integers(1, 70)


@pytest.fixture(scope="module")
def planner():
    return DefaultCodec(models.load()).planner


def planes_of(coefficients, axes=None):
    shape = coefficients.shape[:3]
    axes = axes or Transform(TokenBases(None, np.full(shape, NO_BASIS)), Colours.plain(shape))
    return tiling.synthesis(axes, lambda at: coefficients[at].astype(np.float32))


def picture(coefficients, means, height, width, axes=None):
    return tiling.picture(planes_of(coefficients, axes), means, height, width)


@given(sides, sides)
def test_the_transform_keeps_energy_and_gives_every_pixel_back(height, width):
    images = np.random.default_rng(height).integers(0, 256, (2, height, width, 3), np.uint8)
    coefficients, means = tiling.analyse(images)
    centred = transform.to_planes(images) - (means @ transform.COLOURS.T)[..., None, None]
    assert np.square(coefficients).sum() == pytest.approx(np.square(centred).sum(), rel=1e-4, abs=1e-3)
    assert np.array_equal(picture(coefficients[1:], means[1:], height, width), images[1])


@given(sides, sides, st.sampled_from(["landscape", "text"]), st.integers(-5, 25), st.integers(50, 9000))
def test_the_receiver_reads_exactly_what_was_planned(planner, height, width, name, snr_db, symbols):
    grades = np.random.default_rng(symbols).integers(-8, 9, (1, *transform.grid(height, width))).clip(0)
    images = sample(name, 72, 72)[None, :height, :width]
    plan = planner.plan(images, LinkEstimate(snr_db), Aim(symbols), grades * (symbols % 2))
    read = planner.read(plan.bits, height, width)
    assert np.array_equal(read.traits.means, plan.base.traits.means)
    assert np.array_equal(read.base_layer[WHOLE], plan.base.base_layer[WHOLE])
    for part in ("levels", "emphasis"):
        assert np.array_equal(getattr(read, part), getattr(plan.base, part))
    assert np.array_equal(read.axes.bases.of_token, plan.base.axes.bases.of_token)
    assert np.array_equal(read.axes.colours.of_token, plan.base.axes.colours.of_token)


@given(sides, sides, st.integers(-5, 25), st.integers(10, 9000))
def test_a_plan_holds_every_pixel_whichever_side_info_fits(planner, height, width, snr_db, symbols):
    images = sample("shapes", 72, 72)[None, :height, :width]
    grades = np.full((1, *transform.grid(height, width)), symbols % 3)
    plan = planner.plan(images, LinkEstimate(snr_db), Aim(symbols), grades)
    base = plan.base
    whole = base.base_layer[WHOLE] + plan.residual
    assert np.array_equal(picture(whole, base.traits.means, height, width, base.axes), images[0])


@given(sides, sides, st.sampled_from(["landscape", "text"]), st.integers(-5, 25), st.integers(1, 200))
def test_a_plan_that_does_not_fit_is_the_shortest(planner, height, width, name, snr_db, symbols):
    images, link_estimate = sample(name, 72, 72)[None, :height, :width], LinkEstimate(snr_db)
    bits, shortest = (planner.plan(images, link_estimate, Aim(each)).bits for each in (symbols, 1))
    assert link_estimate.symbols_for(len(bits)) < symbols or bits == shortest


def test_a_fine_step_pays_on_a_good_channel_and_is_read_back(monkeypatch):
    image = sample(height=128, width=192) // 2 + sample("text", 128, 192) // 2
    fine = topolink.send(image, ratio="1/16", snr_db=22, seed=0).psnr_db
    monkeypatch.setattr("topolink.codecs.default.split._FINE_FROM_DB", 100)
    assert fine > topolink.send(image, ratio="1/16", snr_db=22, seed=0).psnr_db + 0.2


def test_a_periodic_picture_leaves_no_outlier_to_the_analog_symbols(planner):
    image = np.tile(sample(height=64, width=64), (12, 12, 1))
    plan = planner.plan(image[None], LinkEstimate(0), Aim(image.size))
    assert np.array_equal(planner.read(plan.bits, 768, 768).base_layer[WHOLE], plan.base.base_layer[WHOLE])
    assert (abs(plan.residual) / levels.DEVIATION[plan.base.levels])[..., transform.DC].max() < 30


@pytest.mark.parametrize("target_db", [32, 36, 40])
def test_a_plan_of_nearly_all_bits_is_as_good_as_it_reckons(planner, target_db):
    image = sample("text", 128, 128) // 2 + sample(height=128, width=128) // 2
    aim = Aim(8 * image.size, quality.mse_of(target_db) * image.size)
    plan = planner.plan(image[None], LinkEstimate(-3, fading=True), aim)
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
    schedule = Schedule(coefficient_levels, NO_EMPHASIS)
    for symbols, snr_db in bursts:
        before = schedule.groups.distortion(0, 1)
        sent = schedule.next(symbols, snr_db)
        assert len(set(sent.where)) == len(sent.where) <= 2 * symbols
        energy = sent.amplitude**2 @ levels.VARIANCE[coefficient_levels.ravel()[sent.where]]
        assert energy / (2 * symbols) == pytest.approx(1, rel=0.03)
        assert schedule.groups.distortion(0, 1) < before


def test_a_burst_after_a_nak_goes_to_the_tiles_that_it_names():
    schedule = Schedule(
        np.random.default_rng(0).integers(30, 70, (1, 4, 5, 768), np.uint8), np.zeros((1, 4, 5), np.uint8)
    )
    schedule.next(2000, 10)
    before = schedule.groups.distortion(0, 1)
    schedule.mend([2])
    assert schedule.groups.distortion(0, 1) == pytest.approx(before)
    assert set(schedule.next(40, 10).where // 768) == {4, 9}
    with pytest.raises(ValueError, match="beyond the picture"):
        schedule.mend([6])


@pytest.mark.parametrize("tile", [0, 30, 143])
def test_a_tile_that_is_named_again_and_again_loses_its_error_up_to_its_edges(tile):
    rng, shape = np.random.default_rng(tile), (1, 24, 24, 768)
    schedule, precision = (
        Schedule(np.full(shape, 64, np.uint8), np.zeros(shape[:3], np.uint8)),
        np.zeros(shape),
    )
    for _ in range(5):
        schedule.mend([tile])
        sent = schedule.next(6500, 10)
        precision.ravel()[sent.where] += 10 * sent.amplitude**2
    error = rng.normal(size=shape) / np.sqrt(1 / levels.VARIANCE[64] + precision)
    top, left = (32 * each for each in divmod(tile, 12))
    error = planes_of(error)(*tiling.tiles(24, 24))[0, :, top : top + 32, left : left + 32].T
    worst_edge = max(edge.std() for edge in (error[0], error[-1], error[:, 0], error[:, -1]))
    assert worst_edge < levels.DEVIATION[64] / 4


def test_a_second_burst_brings_mostly_new_coefficients():
    schedule = Schedule(np.random.default_rng(0).integers(50, 60, (1, 2, 3, 768), np.uint8), NO_EMPHASIS)
    first, second = (set(schedule.next(300, 10).where) for _ in range(2))
    assert len(second - first) > 0.9 * len(second) > 0


@pytest.mark.parametrize("codec", ["default", "analog"])
def test_tiles_of_a_large_picture_cost_nothing_and_join_without_seams(monkeypatch, codec):
    image = sample("shapes", 400, 470) // 2 + sample(height=400, width=470) // 2
    whole = topolink.send(image, ratio="1/48", codec=codec, seed=0)
    monkeypatch.setattr(tiling, "_MOST_WINDOWS", 2)
    seams = [16 * tile.columns.start - 1 for tile in tiling.tiles(25, 30) if tile.columns.start]
    tiled = topolink.send(image, ratio="1/48", codec=codec, seed=0)
    assert not np.array_equal(tiled.image, whole.image)
    assert tiled.psnr_db == pytest.approx(whole.psnr_db, abs=0.1)
    steps = [abs(np.diff(each.image.astype(int) - image, axis=1))[:, seams].mean() for each in (tiled, whole)]
    assert steps[0] < 1.03 * steps[1]


@given(st.integers(1, 300), st.integers(1, 300))
def test_tiles_cover_each_token_once_and_keep_the_pictures_attention_windows(rows, columns):
    covered = np.zeros((1, rows, columns), int)
    for tile in tiling.tiles(rows, columns):
        covered[tile.tokens] += 1
        assert tile.seen.rows.start % 4 == tile.seen.columns.start % 4 == 0
        assert max(covered[tile.seen.tokens].shape) <= 32
    assert (covered == 1).all()


def test_a_picture_of_several_tiles_comes_back_exactly():
    image = np.random.default_rng(0).integers(0, 256, (590, 1200, 3), np.uint8)
    assert np.array_equal(picture(*tiling.analyse(image[None]), 590, 1200), image)


@given(st.integers(0, 999))
def test_any_part_of_a_sparse_array_is_that_part_of_the_dense_one(seed):
    rng = np.random.default_rng(seed)
    dense = (rng.normal(size=(2, 4, 5, 768)) * (rng.random((2, 4, 5, 768)) < rng.random() ** 4)).astype("f")
    sparse = Sparse(dense.shape, positions(dense), dense[dense != 0])
    for at in (WHOLE, DC_PLANE, np.s_[:, seed % 4 :, seed % 3 : 4]):
        assert np.array_equal(sparse[at], dense[at])


def test_the_number_of_cores_changes_nothing(monkeypatch):
    image, results = sample("shapes", 96, 1300) // 2 + sample(height=96, width=1300) // 2, []
    for cores in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        results.append(topolink.send(image, seed=0))
    assert results[0].rounds == results[1].rounds
    assert np.array_equal(results[0].image, results[1].image)
