"""Fitting the base layer's quantiser: its indices and their pmf, each in turn for the other."""

import numpy as np

from topolink.codecs.default import levels, trellis
from topolink.codecs.default.base_layer import BELOW_STEP, LARGEST, RANKS

_TRELLIS = trellis.ungerboeck(0o235, 0o126)  # 128 states; twice as many save under 0.01 bit a value
_SPACING = 0.7  # steps; a wider lattice takes the base layer down to weaker coefficients
_BIT_PENALTY = 0.35  # the squared error, on the lattice, that a bit is worth
_BIT_PRICE = 1.1  # bits cost more than they seem to, since the networks add less to them
_ROUNDS = 4


def fit_quantiser(rank: np.ndarray, value: np.ndarray) -> dict[str, np.ndarray]:
    """The tables for members with these ranks and values, in steps."""
    symbols = np.arange(-LARGEST, LARGEST + 1)
    deviation = np.exp2((np.arange(RANKS)[:, None, None] - BELOW_STEP) / 8)
    places = _SPACING * trellis.points(symbols, np.arange(2)[:, None])
    curve = (1 + np.square(places / deviation) / 4) ** -3.5 + 1e-8  # it backs the counts where they are few
    pmf = backing = 150 * np.maximum(deviation, 1) * curve / curve.sum(2, keepdims=True)
    for _ in range(_ROUNDS):
        penalty = (-_BIT_PENALTY * np.log2(pmf / pmf.sum(2, keepdims=True))[..., LARGEST:]).astype(np.float32)
        index, quantiser = trellis.search(value / _SPACING, rank, _TRELLIS, penalty)
        counts = np.zeros(curve.shape)
        np.add.at(counts, (rank, quantiser, index.clip(-LARGEST, LARGEST) + LARGEST), 0.5)
        pmf = counts + counts[..., ::-1] + backing

    point = trellis.points(index, quantiser)
    offset, cell = (value - _SPACING * point).clip(-2, 2), 3 * rank + abs(point).clip(max=2)
    centroid = np.bincount(cell, offset * np.sign(point), 3 * RANKS) / (
        np.bincount(cell, None, 3 * RANKS) + 20
    )
    left, cell = np.square(offset - np.sign(point) * centroid[cell]), 2 * rank + (point != 0)
    variance = (np.bincount(cell, left, 2 * RANKS) + 20 / 12) / (np.bincount(cell, None, 2 * RANKS) + 20)
    return {
        "trellis": _TRELLIS,
        "spacing": np.array([_SPACING]),
        "index_penalty": penalty,
        "index_pmf": pmf.astype(np.float32),
        "centroid": centroid.reshape(-1, 3).astype(np.float32),
        "residual_levels": (levels.level_of(variance) - levels.UNIT).reshape(-1, 2).astype(np.int32),
        "bit_price": np.array([_BIT_PRICE]),
    }
