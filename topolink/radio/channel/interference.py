"""Gaussian interference that is on for part of the time, and then `power_db` above the signal."""

import numpy as np

from topolink.settings import check_number

from . import complex_gaussian
from .base import INTERFERENCE, Impairment


class _Interference(Impairment):
    place = INTERFERENCE

    def __init__(self, power_db: float) -> None:
        check_number("power_db", power_db, -60, 60)
        self._power = 10 ** (power_db / 10)

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return symbols + self._is_on(len(symbols), rng) * complex_gaussian(len(symbols), self._power, rng)

    def _is_on(self, count: int, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError


class Impulses(_Interference):
    """Bernoulli-Gaussian noise: each symbol is hit with a `probability`."""

    def __init__(self, probability: float = 0.01, power_db: float = 10) -> None:
        super().__init__(power_db)
        check_number("probability", probability, 0, 1)
        self._probability = probability

    def _is_on(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random(count) < self._probability


class Jammer(_Interference):
    """A pulse that fills the share `duty` of every `period` symbols. It runs on from burst to burst."""

    def __init__(self, duty: float = 0.1, power_db: float = 0, period: float = 1000) -> None:
        super().__init__(power_db)
        check_number("duty", duty, 0, 1)
        check_number("period", period, 1, 1e9)
        self._duty, self._period = duty, period
        self._time: float | None = None

    def _is_on(self, count: int, rng: np.random.Generator) -> np.ndarray:
        start = rng.uniform(0, self._period) if self._time is None else self._time
        self._time = start + count
        return (start + np.arange(count)) % self._period < self._duty * self._period
