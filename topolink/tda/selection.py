"""Choosing a few features that repeat each other as little as possible."""

import numpy as np

from topolink.tda.extraction import FEATURE_NAMES

_DECIMALS = 9  # finer differences are rounding noise, and must not decide a choice


def least_correlated(table: np.ndarray, count: int = 28) -> np.ndarray:
    """Choose features greedily by absolute Pearson correlation, skipping constant ones.

    The first has the least mean correlation with all others. Each next one has the least worst
    correlation with those already chosen. Ties go to the lower index.

    Args:
        table: (N, 476), the features of at least two training images.
        count: How many to choose.

    Returns:
        (count,) int64 indices, in the order chosen.
    """
    table = np.asarray(table, np.float64)
    if table.shape[1:] != (len(FEATURE_NAMES),) or len(table) < 2:
        raise ValueError(f"table must have shape (N, {len(FEATURE_NAMES)}) with N >= 2, got {table.shape}")
    if not np.isfinite(table).all():
        raise ValueError("table must be finite, but it holds NaN or infinity")
    varying = np.flatnonzero(np.ptp(table, axis=0).round(_DECIMALS))
    if not 1 <= count <= len(varying):
        raise ValueError(f"count must be from 1 to the {len(varying)} features that vary, got {count}")

    correlation = np.atleast_2d(abs(np.corrcoef(table[:, varying], rowvar=False)))
    chosen = [correlation.mean(axis=0).round(_DECIMALS).argmin()]
    while len(chosen) < count:
        worst = correlation[chosen].max(axis=0).round(_DECIMALS)
        worst[chosen] = np.inf
        chosen.append(worst.argmin())
    return varying[chosen]
