from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolink import models
from topolink.codecs.default import tiling, token_map, trellis
from topolink.codecs.default.base_layer import BaseLayerCoder, Members
from topolink.codecs.default.colours import Colours
from topolink.codecs.default.formats import upgraded
from topolink.codecs.default.levels import UNIT
from topolink.codecs.entropy import RangeDecoder, RangeEncoder

NO_PENALTY = np.zeros((1, 2, 1), np.float32)


def quantised(values, successors):
    return trellis.points(*trellis.search(values, np.zeros(len(values), np.int16), successors, NO_PENALTY))


@given(st.integers(0, 999))
def test_the_search_finds_the_best_path_of_all(seed):
    values, successors = np.random.default_rng(seed).uniform(-3, 3, 4), trellis.ungerboeck(0o13, 0o4)

    def error(indices):
        state, total = 0, 0
        for value, index in zip(values, indices, strict=True):
            total += (value - 2 * index + np.sign(index) * (state & 1)) ** 2
            state = successors[state, index & 1]
        return total

    least = min(map(error, product(range(-3, 4), repeat=4)))
    assert np.square(values - quantised(values, successors)).sum() == pytest.approx(least, abs=1e-4)


def test_a_trellis_of_128_states_gains_what_the_literature_says():
    values = np.random.default_rng(0).uniform(100, 900, 20_000)
    coded, scalar = (
        np.square(values - quantised(values, each)).mean()
        for each in (trellis.ungerboeck(0o235, 0o126), trellis.SCALAR)
    )
    assert 10 * np.log10(scalar / coded) == pytest.approx(1.27, abs=0.1)


def test_values_of_any_size_are_read_back():
    rng, coder, written = (
        np.random.default_rng(0),
        BaseLayerCoder(upgraded(models.load().tables("tables"))),
        RangeEncoder(),
    )
    values = (rng.standard_normal(9000) * 10 ** rng.uniform(-1, 5, 9000)).astype(np.float32)
    members = Members(
        np.arange(9000), np.sort(rng.integers(0, 48, 9000)).astype(np.int16), np.full(9000, UNIT)
    )
    points = coder.write(members, values, written)
    assert np.array_equal(coder.read(members, RangeDecoder(written.get_compressed())), points)
    restored, _ = coder.restore(members, points, np.zeros(9000, np.uint8))
    assert abs(restored.values - values).max() < 3


@given(st.integers(1, 12), st.integers(1, 12), st.integers(2, 24), st.integers(0, 99))
def test_a_map_of_tokens_is_read_back(rows, columns, size, seed):
    values, coder = (
        np.random.default_rng(seed).integers(-seed, size, (2, rows, columns)).clip(0),
        RangeEncoder(),
    )
    token_map.write(values, size, coder)
    assert np.array_equal(token_map.read(RangeDecoder(coder.get_compressed()), values.shape, size), values)


def test_detail_in_two_colours_ends_up_on_one_axis():
    texture = np.random.default_rng(0).normal(0, 25, (1, 64, 128, 1))
    tints = np.where(np.arange(128)[:, None] < 64, [1, 0.2, 0.1], [0.1, 0.5, 1])
    coefficients = tiling.analyse((128 + texture * tints).round().clip(0, 255).astype(np.uint8))[0]

    def off_axis():
        return np.square(coefficients[..., 256:]).sum() / np.square(coefficients).sum()

    assert off_axis() > 0.25
    Colours.find(coefficients, 20.0).apply(coefficients)
    assert off_axis() < 0.03


def test_a_grey_picture_spends_no_bits_on_colours():
    grey = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 1), np.uint8).repeat(3, 3)
    assert len(Colours.find(tiling.analyse(grey)[0], 20.0).gibbs) == 0
