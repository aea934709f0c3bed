"""A measure's threshold for a target: the value that as many pictures pass as truly meet the target."""

from collections.abc import Mapping

import numpy as np

TABLES, PSNR = "thresholds", "psnr_db"
_QUANTILES = np.linspace(0, 1, 65)


def fit(scores: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """From the PSNRs of calibration pictures, and their values by measures that rise with quality."""
    return {name: np.quantile(values, _QUANTILES) for name, values in scores.items()}


def psnr_db(tables: Mapping[str, np.ndarray], measure: str, values: np.ndarray | float) -> np.ndarray:
    """The highest target whose threshold each value passes."""
    return np.asarray(np.interp(values, tables[measure], tables[PSNR]))
