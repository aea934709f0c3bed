import numpy as np
import pytest

from tests.tools import gudhi_distances
from topolink.samples import as_jpeg, sample
from topolink.tda.feature_distance import feature_distance, largest_errors, tile_distances


@pytest.mark.parametrize("seed", range(12))
def test_each_tile_has_the_distance_that_gudhi_gives(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 70, 2).tolist()
    original = sample(["landscape", "text", "shapes"][seed % 3], 96, 96, seed)[:height, :width]
    if seed % 4 == 0:
        original = (rng.integers(0, 6, original.shape) * 51).astype(np.uint8)  # many ties
    noisy = (original + rng.normal(0, 2 ** rng.uniform(0, 6), original.shape)).clip(0, 255).astype(np.uint8)
    received = np.asfortranarray(as_jpeg(original, 10) if seed % 2 else noisy)
    expected = gudhi_distances(original, received)
    assert tile_distances(original, received) == pytest.approx(expected)
    assert tile_distances(original, received, 9.3) == pytest.approx(expected.clip(9.3))
    assert feature_distance(original, received) == pytest.approx(expected.max())
    assert (expected <= largest_errors(original, received, 32).max(2) + 1e-9).all()


def test_a_dot_that_vanishes_counts_half_its_contrast_and_one_that_moves_nothing():
    blank = np.full((64, 64, 3), 200, np.uint8)
    dot, moved = blank.copy(), blank.copy()
    dot[40:43, 5:8], moved[50:53, 9:12] = 100, 100
    assert tile_distances(dot, blank).tolist() == [[0, 0], [50, 0]]
    assert feature_distance(dot, moved) == 0
