"""How many coefficients each level has, and their true energy: all that planning needs."""

from dataclasses import dataclass

import numpy as np

from topolink import threads
from topolink.kernels import kernel

from . import levels
from .transform import AREA, COEFFICIENTS, TOKENS_AT_ONCE

_NO_VALUES = np.zeros((0, COEFFICIENTS), np.float32)


@dataclass(frozen=True)
class Histogram:
    count: np.ndarray  # (..., levels)
    energy: np.ndarray

    @classmethod
    def of(
        cls,
        coefficient_levels: np.ndarray,
        values: np.ndarray | None,
        by_token: np.ndarray | int = 0,
        by_place: np.ndarray | int = 0,
    ) -> "Histogram":
        """(..., 768) coefficients go to rows by a key: that of their place plus, if AC, their token's."""
        of_tokens = coefficient_levels.reshape(-1, COEFFICIENTS)
        tokens = _NO_VALUES if values is None else values.reshape(-1, COEFFICIENTS)
        by_token, by_place = (
            np.zeros(len(of_tokens), int) + np.ravel(by_token),
            np.zeros(COEFFICIENTS, int) + by_place,
        )

        def tally(some: slice) -> np.ndarray:
            totals = np.zeros((2, rows, levels.COUNT))
            _tally(of_tokens[some], tokens[some], by_token[some], by_place, *totals)
            return totals

        rows = by_token.max() + by_place.max() + 1
        parts = threads.spans(len(of_tokens), max(TOKENS_AT_ONCE, len(of_tokens) // 16))
        return cls(*np.sum(threads.each(tally, parts), 0))


@kernel
def _tally(
    token_levels: np.ndarray,
    tokens: np.ndarray,
    by_token: np.ndarray,
    by_place: np.ndarray,
    count: np.ndarray,
    energy: np.ndarray,
) -> None:
    for token in range(len(token_levels)):
        for place in range(COEFFICIENTS):
            row, level = (
                np.uint64(by_place[place] + by_token[token] * (place % AREA > 0)),
                token_levels[token, place],
            )
            count[row, level] += 1
            if len(tokens):
                energy[row, level] += tokens[token, place] * tokens[token, place]
