"""How a recovered complex is scored."""

import numpy as np

TOLERANCE = 0.1
OUTCOMES = ("exact", "close", "wrong")


def is_right(estimates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Within 10% of the true value, so a zero must be exact."""
    return abs(estimates - values) <= TOLERANCE * values * (1 + 1e-9)


def outcomes(estimates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value "exact", "close" if it is right but not exact, or "wrong"."""
    return np.select([estimates == values, is_right(estimates, values)], OUTCOMES[:2], OUTCOMES[2])


def share(right: np.ndarray, among: np.ndarray) -> float | None:
    """None if there is nothing to score."""
    return float(right[among].mean()) if among.any() else None
