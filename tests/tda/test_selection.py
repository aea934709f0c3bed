import numpy as np
import pytest

from topolink.tda import features, least_correlated


def table_of_sources(sources):
    """Column i is a scaled, slightly noisy copy of independent source i % sources."""
    rng = np.random.default_rng(0)
    copies = rng.normal(size=(400, sources))[:, np.arange(476) % sources]
    return (copies + 0.05 * rng.normal(size=copies.shape)) * rng.choice([-30, -1, 0.1, 5], 476)


def test_one_copy_of_each_independent_source_is_chosen():
    assert sorted(least_correlated(table_of_sources(28)) % 28) == list(range(28))


def test_constant_columns_are_skipped_even_with_rounding_noise():
    table = table_of_sources(5)
    table[:, :200] = 0.1
    table[::2, :100] += 1e-16
    assert sorted(least_correlated(table, 276)) == list(range(200, 476))


def test_ties_go_to_the_lower_index():
    table = np.outer(np.random.default_rng(0).normal(size=50), np.arange(476))
    assert least_correlated(table, 3).tolist() == [1, 2, 3]


def test_the_choice_ignores_row_order_and_extends_a_shorter_one():
    table = features(np.random.default_rng(0).integers(0, 256, (100, 12, 12), np.uint8))
    np.testing.assert_array_equal(least_correlated(table[::-1], 10), least_correlated(table)[:10])


@pytest.mark.parametrize(
    ("table", "count", "cause"),
    [
        (np.eye(28), 28, "shape"),
        (np.ones((1, 476)), 28, "N >= 2"),
        (np.full((5, 476), np.nan), 28, "finite"),
        (np.eye(5, 476), 6, "the 5 features that vary"),
        (np.eye(5, 476), 0, "got 0"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(table, count, cause):
    with pytest.raises(ValueError, match=cause):
        least_correlated(table, count)
