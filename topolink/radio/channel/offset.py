"""Two ends whose oscillators disagree."""

import numpy as np

from topolink.radio.ofdm import cells
from topolink.radio.ofdm.frontend import resampled
from topolink.radio.ofdm.numerology import FFT_SIZE, MOST_CLOCK_ERROR
from topolink.settings import check_number

from .base import Impairment


class Offset(Impairment):
    """A carrier that is off by so many `carriers` spacings, and a receiver's clock that runs fast."""

    needs_waveform = True

    def __init__(self, carriers: float = 1.5, clock_ppm: float = 20) -> None:
        check_number("carriers", carriers, -FFT_SIZE / 2, FFT_SIZE / 2)
        check_number("clock_ppm", clock_ppm, -1e6 * MOST_CLOCK_ERROR, 1e6 * MOST_CLOCK_ERROR)
        self._frequency, self._rate = carriers / FFT_SIZE, 1 + clock_ppm * 1e-6

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        heard = cells.excerpt(resampled(symbols, 1, self._rate), 0, len(symbols))
        return cells.shifted(heard, self._frequency) * np.exp(2j * np.pi * rng.random())
