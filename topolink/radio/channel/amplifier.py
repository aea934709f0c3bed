"""The transmitter's amplifier."""

import numpy as np

from topolink.settings import check_number

from .base import AMPLIFIER, Impairment


class Clip(Impairment):
    """A soft limiter: it keeps each symbol's phase, and cuts its size at `level` times the burst's RMS."""

    place = AMPLIFIER

    def __init__(self, level: float = 2) -> None:
        check_number("level", level, 0.01, 1000)
        self._level = level

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return symbols / np.maximum(abs(symbols) / self._level, 1)
