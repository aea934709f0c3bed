"""Missing and distorted rows: what the channel does to a complex, besides noise and fading."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from topolink.messages import Burst, Setup
from topolink.radio.channel import complex_gaussian
from topolink.radio.pilots import Layout
from topolink.settings import Weather


@dataclass(frozen=True)
class Damage:
    missing: np.ndarray  # (simplices,) bool
    distorted: np.ndarray  # (simplices,) bool

    @classmethod
    def draw(cls, counts: tuple[int, ...], weather: Weather) -> "Damage":
        """The weather's shares of each order, rounded up. No row is both missing and distorted."""
        rng = np.random.default_rng([weather.seed, 1])
        ranks = np.concatenate([rng.permutation(count) for count in counts])
        missing, distorted = (
            np.repeat([math.ceil(share * count - 1e-9) for count in counts], counts)
            for share in (weather.missing, weather.distorted)
        )
        return cls(ranks < missing, (ranks >= missing) & (ranks < missing + distorted))

    @property
    def any(self) -> np.ndarray:
        return self.missing | self.distorted

    @property
    def labels(self) -> np.ndarray:
        return np.select([self.missing, self.distorted], ["missing", "distorted"], "none")


class RowDamage:
    """A distorted row is swapped for Gaussian numbers of power 1. A missing row arrives as exact zeros."""

    def __init__(self, setup: Setup, weather: Weather) -> None:
        if not setup.source.rows:
            raise ValueError("missing and distorted are shares of a complex's rows; an image has none")
        self._profile, self._damage = setup.profile, Damage.draw(setup.source.rows, weather)
        self._junk_rng = np.random.default_rng([weather.seed, 2])

    def around(self, channel: Callable[[np.ndarray], np.ndarray], burst: Burst) -> np.ndarray:
        frame, symbols = burst.frame, burst.symbols.copy()
        layout = Layout.of(self._profile, frame.pilots)
        places = np.flatnonzero(~layout.is_pilot(len(symbols)))[frame.digital :]
        rows = row_of(len(places), len(self._damage.missing))
        distorted = places[self._damage.distorted[rows]]
        symbols[distorted] = complex_gaussian(len(distorted), 1.0, self._junk_rng)
        received = channel(symbols)
        received[places[self._damage.missing[rows]]] = 0
        return received


def row_of(symbols: int, rows: int) -> np.ndarray:
    """The row that each analog symbol belongs to. They take turns."""
    return np.arange(symbols) % rows
