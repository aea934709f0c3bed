"""The fast path against GUDHI, a plain statement of the definition, and reference values."""

import tracemalloc

import gudhi
import numpy as np
import pytest

from topolink.tda import FEATURE_NAMES, diagrams, features

EPS = 1e-9


def plain_filtrations(image):
    """Each filtration's pixel values and its ceiling."""
    luma = image if image.ndim == 2 else ((image.astype(int) * [299, 587, 114]).sum(axis=2) + 500) // 1000
    height, width = luma.shape
    y, x = np.indices(luma.shape)
    levels = []
    for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1), (-1, 1), (-1, -1), (-1, 0), (0, -1)]:
        levels.append((dx * x + dy * y - np.min(dx * x + dy * y)) / np.sqrt(dx * dx + dy * dy))
    for kx, ky in [(3, 1), (3, 2), (3, 3), (1, 3), (1, 2), (1, 1), (2, 3), (2, 2), (2, 1)]:
        cx, cy = max(0, kx * width // 4 - 1), max(0, ky * height // 4 - 1)
        levels.append(np.sqrt((x - cx) ** 2 + (y - cy) ** 2))
    return [(np.where(luma >= 128, level, level.max() + 1), level.max() + 1) for level in levels]


def gudhi_bars(values):
    pairs = gudhi.CubicalComplex(top_dimensional_cells=values).persistence()
    finite = [sorted(bar for q, bar in pairs if q == dimension and bar[1] < np.inf) for dimension in (0, 1)]
    return [np.reshape(bars, (-1, 2)) for bars in finite]


def norms(values, weight):
    return [weight * np.abs(values).sum(), np.sqrt(weight * np.square(values).sum())]


def plain_heat(bars, h, sigma):
    s = sigma / h
    r = np.floor(4 * s + 0.5 + EPS)
    total = np.exp(-(np.arange(-r, r + 1) ** 2) / (2 * s * s)).sum()
    offsets = np.arange(100) - np.floor(bars.T / h + EPS)[..., None]
    births, deaths = np.exp(-(offsets**2) / (2 * s * s)) * (abs(offsets) <= r) / total
    return (births.T @ deaths - deaths.T @ births) / h**2


def plain_summaries(bars, ceiling):
    if len(bars) == 0:
        return [0] * 13 + [-1]
    h, k = ceiling / 99, np.arange(100)
    b, d = bars[:, :1], bars[:, 1:]
    betti = ((b / h - EPS <= k) & (k < d / h - EPS)).sum(axis=0)
    layers = np.sort(np.maximum(0, np.minimum(k * h - b, d - k * h)), axis=0)
    shares = (d - b) / (d - b).sum()
    return [
        *norms((d - b) / 2, 1),
        (d - b).max() / 2,
        *norms(betti, h),
        *norms(layers[-1:], h),
        *norms(layers[-2:], h),
        *norms(plain_heat(bars, h, 10), h * h),
        *norms(plain_heat(bars, h, 15), h * h),
        -(shares * np.log2(shares)).sum(),
    ]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def speckle(height, width, density, seed=0):
    return np.uint8(255) * (np.random.default_rng(seed).random((height, width)) < density)


def assert_matches(values, expected):
    assert values.dtype == np.float64
    assert values.shape == np.shape(expected)
    assert np.max(abs(values - expected) / np.maximum(1, np.abs(expected))) <= 1e-9


IMAGES = {
    "rgb": noise(32, 32, 3),
    "grey": noise(21, 34),
    "sparse": speckle(30, 25, 0.15),
    "dense": speckle(25, 30, 0.85),
    "blocks": speckle(12, 9, 0.6).repeat(4, axis=0).repeat(3, axis=1),
    "large": speckle(125, 135, 0.62),
    "black": np.zeros((8, 8, 3), np.uint8),
    "white": np.full((8, 8, 3), 255, np.uint8),
    "one pixel": np.full((1, 1, 3), 255, np.uint8),
    "row": noise(1, 50, 3),
    "column": noise(50, 1),
    "narrower blur than a bin": speckle(3, 9000, 0.8),
    "chequers": (np.indices((15, 16)).sum(axis=0) % 2 * 255).astype(np.uint8),
    "most components": np.kron(np.ones((8, 8), np.uint8), np.uint8([[255, 0], [0, 0]]))[:-1, :-1],
    "nested rings": (abs(np.indices((19, 19)) - 9).max(axis=0) % 2 * 255).astype(np.uint8),
    "strided": noise(40, 60, 4)[::-2, ::3, :3],
    "fortran": np.asfortranarray(noise(17, 23, 3)),
    "transposed": noise(17, 23).T,
    "broadcast": np.broadcast_to(noise(1, 20), (9, 20)),
} | {
    f"tiny {seed}": speckle(*np.random.default_rng(seed).integers(1, 9, 2), 0.65, seed) for seed in range(30)
}


@pytest.mark.parametrize("name", IMAGES)
def test_diagrams_equal_gudhi_and_features_equal_the_definition(name):
    image, expected = IMAGES[name], []
    for diagram, (values, ceiling) in zip(diagrams(image), plain_filtrations(image), strict=True):
        assert diagram.ceiling == ceiling
        for found, bars in zip(diagram.bars, gudhi_bars(values), strict=True):
            np.testing.assert_array_equal(found, bars, strict=True)
            expected += plain_summaries(bars, ceiling)
    assert_matches(features(image), expected)


def test_features_match_the_reference_values(shared):
    with np.load(shared / "tda" / "reference.npz") as reference:
        assert_matches(features(reference["images"]), reference["features"])
        for i in range(7):
            assert_matches(features(reference[f"extra_image_{i}"]), reference[f"extra_features_{i}"])


@pytest.mark.parametrize(("colour", "bars"), [((0, 204, 68), 1), ((2, 209, 37), 0)])
def test_luma_rounds_half_up(colour, bars):
    assert np.dot(colour, [299, 587, 114]) == 127_499 + bars
    image = np.uint8([[(255, 255, 255), (0, 0, 0), colour]])
    assert len(diagrams(image)[0].bars[0]) == bars


@pytest.mark.parametrize(
    "batch",
    [noise(130, 32, 32, 3), noise(5, 9, 4), noise(3, 1, 1, 3), [*IMAGES.values()]],
    ids=["several chunks", "grey", "single pixels", "mixed sizes"],
)
def test_a_batch_equals_its_images_one_by_one(batch):
    np.testing.assert_array_equal(features(batch), [features(image) for image in batch], strict=True)


def test_empty_requests_keep_their_shape():
    assert features([]).shape == features(noise(0, 8, 8, 3)).shape == (0, 476)
    assert features(noise(2, 8, 8, 3), []).shape == (2, 0)


def test_each_feature_alone_equals_its_place_among_all():
    image = IMAGES["rgb"]
    np.testing.assert_array_equal([features(image, [i])[0] for i in range(476)], features(image))


def test_indices_keep_their_order_and_repeats():
    batch, indices = noise(4, 16, 16, 3), [475, 3, 200, 3, 0]
    np.testing.assert_array_equal(features(batch, indices), features(batch)[:, indices])


def test_names_follow_the_order_of_the_features():
    assert len(set(FEATURE_NAMES)) == 476
    assert FEATURE_NAMES[28 * 9 + 14 + 2] == f"{diagrams(noise(4, 4))[9].name}/H1/bottleneck"


def test_many_sizes_do_not_pile_up_in_memory():
    def held_after(widths):
        for width in widths:
            features(np.zeros((100, width), np.uint8))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        first, later = held_after(range(130, 120, -1)), held_after(range(120, 100, -1))
    finally:
        tracemalloc.stop()
    assert later < 1.2 * first


@pytest.mark.parametrize("function", [features, diagrams])
@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((8, 8, 3)), "uint8 array, got float64"),
        (np.zeros((8, 8), bool), "uint8 array, got bool"),
        ("photo.png", "uint8 array, got str"),
        ([[0, 255], [255, 0]], "uint8 array, got list"),
        (noise(8), r"shape .* got \(8,\)"),
        (noise(0, 8, 3), "at least 1x1"),
        (noise(2, 8, 8, 4), r"shape .*8, 8, 4\)"),
        (noise(2, 2, 8, 8, 3), r"shape .* got \(2, 2, 8, 8, 3\)"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(function, image, cause):
    with pytest.raises(ValueError, match=cause):
        function(image)


@pytest.mark.parametrize(
    ("indices", "cause"),
    [([476], "got 476"), ([0, -1], "got -1"), ([1.0], "integers"), ([True], "integers"), (3, "list")],
)
def test_bad_indices_are_refused_with_their_cause(indices, cause):
    with pytest.raises(ValueError, match=cause):
        features(noise(4, 4), indices)
