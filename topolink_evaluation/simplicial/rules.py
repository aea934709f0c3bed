"""Simple rules that fill in damaged values. They get the structure and the other values free of noise."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from topolink.sources.complexes.skeleton import ORDERS, Skeleton

Rule = Callable[[Skeleton, np.ndarray], np.ndarray]  # from values with NaN for the damaged, to guesses


def _median(skeleton: Skeleton, known: np.ndarray) -> np.ndarray:
    parts = (known[skeleton.span(order)] for order in ORDERS)
    return np.repeat(
        [np.nanmedian(part) if np.isfinite(part).any() else 0 for part in parts], skeleton.counts
    )


def _mean_over(neighbours: sparse.sparray, skeleton: Skeleton, known: np.ndarray) -> np.ndarray:
    count = neighbours @ np.isfinite(known).astype(float)
    return np.where(
        count > 0, neighbours @ np.nan_to_num(known) / np.maximum(count, 1), _median(skeleton, known)
    )


def _laplacian_mean(skeleton: Skeleton, known: np.ndarray) -> np.ndarray:
    return _mean_over(
        sparse.block_diag([skeleton.laplacian(order) for order in ORDERS]) != 0, skeleton, known
    )


def _face_mean(skeleton: Skeleton, known: np.ndarray) -> np.ndarray:
    upward = sparse.csr_array((np.ones(len(skeleton.links[0])), skeleton.links), (len(known), len(known)))
    return _mean_over(upward + upward.T, skeleton, known)


def _monotone(skeleton: Skeleton, known: np.ndarray) -> np.ndarray:
    """The largest known superset, else the smallest known subset, else the median."""
    faces, cofaces = skeleton.links
    above, below = known.copy(), known.copy()
    for _ in ORDERS[1:]:
        np.fmax.at(above, faces, above[cofaces])
        np.fmin.at(below, cofaces, below[faces])
    return np.where(np.isfinite(above), above, np.where(np.isfinite(below), below, _median(skeleton, known)))


RULES: dict[str, Rule] = {
    "zero": lambda _, known: np.zeros(len(known)),
    "median": _median,
    "laplacian-mean": _laplacian_mean,
    "face-mean": _face_mean,
    "monotone": _monotone,
}


def fill(rule: str, skeleton: Skeleton, values: np.ndarray, damaged: np.ndarray) -> np.ndarray:
    """Guesses are rounded to whole numbers."""
    return np.where(damaged, RULES[rule](skeleton, np.where(damaged, np.nan, values)).round(), values)
