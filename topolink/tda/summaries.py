"""The 14 numbers that summarise a persistence diagram."""

import math
from functools import lru_cache

import numpy as np

from topolink.kernels import kernel
from topolink.tda.persistence import Barcodes

SUMMARY_NAMES = (
    "wasserstein_p1",
    "wasserstein_p2",
    "bottleneck",
    "betti_p1",
    "betti_p2",
    "landscape1_p1",
    "landscape1_p2",
    "landscape2_p1",
    "landscape2_p2",
    "heat10_p1",
    "heat10_p2",
    "heat15_p1",
    "heat15_p2",
    "entropy",
)
_HEAT_SIGMAS = (10, 15)  # in pixels
_BINS = 100
_EPS = 1e-9  # settles levels that fall exactly on the grid


def summarise(barcodes: Barcodes, ceiling: float, wanted: np.ndarray) -> np.ndarray:
    """(N, 14) float64. Only the columns marked in `wanted`, (14,) bool, are sure to be filled."""
    spacing = ceiling / (_BINS - 1)
    return _summarise(*barcodes, spacing, _heat_tables(spacing), wanted)


@lru_cache(64)
def _heat_tables(spacing: float) -> np.ndarray:
    """(sigma, 2, 100, 100): the L1 norm of a lone bar from bin u to bin v, and the overlap of their blurs.

    The blur is log-concave, so the heat map of every bar is non-negative above the diagonal and
    its negative below. Nothing cancels between bars, and their L1 norms simply add up.
    """
    bins = np.arange(_BINS)
    tables = []
    for sigma in _HEAT_SIGMAS:
        width = sigma / spacing
        radius = math.floor(4 * width + 0.5 + _EPS)
        half = np.exp(-0.5 * (np.arange(radius + 1) / width) ** 2)
        half = np.append(half / (2 * half.sum() - 1), np.zeros(_BINS))
        blur = half[abs(bins[:, None] - bins)]
        ordered = blur.cumsum(axis=1) @ blur.T
        tables.append((2 * (ordered - ordered.T), blur @ blur.T))
    return np.array(tables)


@kernel
def _summarise(
    all_bars: np.ndarray, starts: np.ndarray, spacing: float, heat_tables: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    table = np.zeros((len(starts) - 1, 14))
    for image in range(len(table)):
        bars, row = all_bars[starts[image] : starts[image + 1]], table[image]
        if len(bars) == 0:
            row[13] = -1
            continue
        if wanted[0] or wanted[1] or wanted[2]:
            row[0], row[1], row[2] = _half_length_norms(bars)
        if wanted[3] or wanted[4]:
            row[3], row[4] = _betti_norms(bars, spacing)
        if wanted[5] or wanted[6] or wanted[7] or wanted[8]:
            row[5], row[6], row[7], row[8] = _landscape_norms(bars, spacing)
        for sigma in range(len(heat_tables)):
            j = 9 + 2 * sigma
            if wanted[j] or wanted[j + 1]:
                row[j], row[j + 1] = _heat_norms(bars, spacing, heat_tables[sigma, 0], heat_tables[sigma, 1])
        if wanted[13]:
            row[13] = _entropy(bars)
    return table


@kernel
def _half_length_norms(bars: np.ndarray) -> tuple[float, float, float]:
    total = squares = longest = 0.0
    for i in range(len(bars)):
        half = (bars[i, 1] - bars[i, 0]) / 2
        total += half
        squares += half**2
        longest = max(longest, half)
    return total, math.sqrt(squares), longest


@kernel
def _betti_norms(bars: np.ndarray, spacing: float) -> tuple[float, float]:
    changes = np.zeros(_BINS, np.int64)
    for i in range(len(bars)):
        changes[math.ceil(bars[i, 0] / spacing - _EPS)] += 1
        changes[math.ceil(bars[i, 1] / spacing - _EPS)] -= 1
    alive = total = squares = 0
    for k in range(_BINS):
        alive += changes[k]
        total += alive
        squares += alive * alive
    return spacing * total, math.sqrt(spacing * squares)


@kernel
def _landscape_norms(bars: np.ndarray, spacing: float) -> tuple[float, float, float, float]:
    """The two norms of the top layer, then those of the top two layers."""
    first, second = np.zeros(_BINS), np.zeros(_BINS)
    for i in range(len(bars)):
        birth, death = bars[i, 0], bars[i, 1]
        for k in range(_BINS):
            tent = min(k * spacing - birth, death - k * spacing)
            second[k] = max(second[k], min(first[k], tent))
            first[k] = max(first[k], tent)
    total = squares = both_total = both_squares = 0.0
    for k in range(_BINS):
        total += first[k]
        squares += first[k] ** 2
        both_total += first[k] + second[k]
        both_squares += first[k] ** 2 + second[k] ** 2
    return (
        spacing * total,
        math.sqrt(spacing * squares),
        spacing * both_total,
        math.sqrt(spacing * both_squares),
    )


@kernel
def _heat_norms(
    bars: np.ndarray, spacing: float, lone_norms: np.ndarray, overlaps: np.ndarray
) -> tuple[float, float]:
    """Both norms of the heat map, without drawing it.

    With A the signed count of bars from bin u to bin v, the squared L2 norm is -trace(P P) for
    P = A overlaps. Only the rows of P whose bins hold an end of a bar are not zero.
    """
    product = np.empty((_BINS, _BINS))
    used = np.zeros(_BINS, np.bool_)
    total = 0.0
    for i in range(len(bars)):
        u, v = int(bars[i, 0] / spacing + _EPS), int(bars[i, 1] / spacing + _EPS)
        if u == v:
            continue
        total += lone_norms[u, v]
        for row, other, sign in ((u, v, 1.0), (v, u, -1.0)):
            if not used[row]:
                used[row] = True
                product[row] = 0
            for k in range(_BINS):
                product[row, k] += sign * overlaps[other, k]
    rows = np.nonzero(used)[0]
    squares = 0.0
    for a in rows:
        for b in rows:
            squares -= product[a, b] * product[b, a]
    return total, math.sqrt(max(squares, 0.0)) / spacing


@kernel
def _entropy(bars: np.ndarray) -> float:
    total = entropy = 0.0
    for i in range(len(bars)):
        total += bars[i, 1] - bars[i, 0]
    for i in range(len(bars)):
        share = (bars[i, 1] - bars[i, 0]) / total
        entropy -= share * math.log2(share)
    return entropy
