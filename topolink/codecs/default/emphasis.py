"""Emphasis: by how many levels an error counts more in some tokens than in the rest.

It is sent as a grade for each token. The DC plane belongs to no token, and has none.
"""

import numpy as np

from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform

from . import levels, token_map
from .transform import COEFFICIENTS, DC

STEP, GRADES = 2, 24  # levels in a grade, and how many grades there are
IS_AC = np.ones(COEFFICIENTS, np.uint8)
IS_AC[DC] = 0


def of_grades(grades: np.ndarray) -> np.ndarray:
    return (STEP * grades).astype(np.uint8)


def amplify(coefficients: np.ndarray, emphasis: np.ndarray, sign: int = 1) -> None:
    """In place: scale (n, h, w, 768) coefficients so that plain errors count as emphasised; or back."""
    dc = coefficients[..., DC].copy()
    coefficients *= gains(emphasis)[..., None] ** sign
    coefficients[..., DC] = dc


def gains(emphasis: np.ndarray) -> np.ndarray:
    return levels.deviations(levels.UNIT + emphasis)


def lowered(coefficient_levels: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """In place: the levels of amplified coefficients, as those of the coefficients themselves."""
    chosen = np.nonzero(emphasis)
    raised = coefficient_levels[chosen]
    coefficient_levels[chosen] = raised - np.minimum(raised, emphasis[chosen][:, None] * IS_AC)
    return coefficient_levels


def write(grades: np.ndarray, coder: RangeEncoder) -> None:
    coder.encode(int(grades.any()), Uniform(2))
    if grades.any():
        token_map.write(grades, GRADES, coder)


def read(coder: RangeDecoder, shape: tuple[int, ...]) -> np.ndarray:
    return token_map.read(coder, shape, GRADES) if coder.decode(Uniform(2)) else np.zeros(shape, int)
