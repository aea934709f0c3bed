"""Missing and distorted rows: what the channel does to a complex, besides noise and fading."""

import math
from dataclasses import dataclass, replace

import numpy as np

from topolink.messages import Burst, Setup
from topolink.radio.channel import Channel, complex_gaussian
from topolink.radio.pilots import Layout
from topolink.settings import Weather

from .rows import row_of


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


class DamagingChannel(Channel):
    """A distorted row is swapped for Gaussian numbers of power 1. A missing row arrives as exact zeros."""

    def __init__(self, setup: Setup, weather: Weather) -> None:
        super().__init__(setup, weather)
        self._damage = Damage.draw(setup.simplices, weather)
        self._junk_rng = np.random.default_rng([weather.seed, 2])

    def _disturb(self, burst: Burst) -> Burst:
        frame, symbols = burst.frame, burst.symbols.copy()
        layout = Layout.of(self._settings, frame.pilots)
        places = np.flatnonzero(~layout.is_pilot(len(symbols)))[frame.digital :]
        rows = row_of(len(places), len(self._damage.missing))
        distorted = places[self._damage.distorted[rows]]
        symbols[distorted] = complex_gaussian(len(distorted), 1.0, self._junk_rng)
        received = super()._disturb(replace(burst, symbols=symbols))
        received.symbols[places[self._damage.missing[rows]]] = 0
        return received


def channel_for(setup: Setup, weather: Weather) -> Channel:
    if not weather.missing and not weather.distorted:
        return Channel(setup, weather)
    if not setup.simplices:
        raise ValueError("missing and distorted are shares of a complex's rows; an image has none")
    return DamagingChannel(setup, weather)
