from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolink.codecs.simplicial import structure
from topolink.sources.complexes.cochains import Complex
from topolink.sources.complexes.sampling import Walks, synthetic
from topolink.sources.complexes.skeleton import Skeleton

TABLES = st.lists(
    st.tuples(st.sets(st.sampled_from("abcdefghi"), min_size=1, max_size=6), st.integers(0, 9)),
    min_size=1,
    max_size=8,
)


@given(TABLES)
def test_a_simplex_is_worth_the_sum_of_the_groups_that_hold_it(groups):
    expected = {}
    for members, value in groups:
        for simplex in (frozenset(each) for size in (1, 2, 3) for each in combinations(members, size)):
            expected[simplex] = expected.get(simplex, 0) + value
    built = Complex.of(groups)
    simplices = (frozenset(built.names[vertex] for vertex in simplex) for simplex in built.skeleton)
    assert dict(zip(simplices, built.values, strict=True)) == expected


@given(TABLES)
def test_the_structure_survives_its_bits(groups):
    skeleton = Complex.of(groups).skeleton
    assert Skeleton(structure.decode(structure.encode(skeleton.facets))[0]) == skeleton


@given(st.binary(max_size=16).map(lambda data: data * 4), st.booleans())
def test_bits_that_no_encoder_wrote_are_a_skeleton_or_a_clear_error(bits, with_values):
    try:
        assert len(Skeleton(structure.decode(bits, with_values)[0]))
    except ValueError as error:
        assert any(word in str(error) for word in ("complex", "limit", "vert"))


def test_a_boundary_has_no_boundary():
    skeleton = Complex.of(synthetic()).skeleton
    assert not (skeleton.boundary(1) @ skeleton.boundary(2)).count_nonzero()


def test_the_kernels_of_the_laplacians_count_parts_and_holes():
    ring, filled = [([*pair], 1) for pair in ("ab", "bc", "ca")], [([*"xyz"], 1)]
    skeleton = Complex.of(ring + filled).skeleton
    spectra = (np.linalg.eigvalsh(skeleton.laplacian(order).toarray()) for order in range(3))
    assert [np.sum(spectrum < 1e-9) for spectrum in spectra] == [2, 1, 0]


def test_a_walk_is_connected_and_repeats_with_its_seed():
    walks = Walks(synthetic(400))
    walk = walks.sample(np.random.default_rng(1))
    assert len(walk) == 80
    assert walk == walks.sample(np.random.default_rng(1))
    assert np.sum(np.linalg.eigvalsh(Complex.of(walk).skeleton.laplacian(0).toarray()) < 1e-9) == 1


def test_too_many_large_groups_are_refused_before_they_are_expanded():
    with pytest.raises(ValueError, match="above the limit of 2,000,000"):
        Complex.of(([f"{group}-{member}" for member in range(100)], 1) for group in range(50))
