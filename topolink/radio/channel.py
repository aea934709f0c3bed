"""The emulated radio channel, which is also the meter of channel uses."""

import math
from dataclasses import replace

import numpy as np

from topolink.messages import Burst, ChannelState, Feedback, Setup
from topolink.settings import Weather

POWER_LIMIT = 1.001  # mean power of a burst, with room for float32 rounding


def complex_gaussian(count: int, power: float, rng: np.random.Generator) -> np.ndarray:
    """(count,) complex64, circular, with half of `power` on each real axis."""
    values = rng.standard_normal(2 * count, np.float32)
    values *= math.sqrt(power / 2)
    return values.view(np.complex64)


class Channel:
    """AWGN, or Rayleigh with one gain of mean power 1 per slot. SNR is Es/N0 per symbol, before fading."""

    def __init__(self, setup: Setup, weather: Weather) -> None:
        self._settings, self._budget = setup.settings, setup.budget
        self._noise_power = 10 ** (-weather.snr_db / 10)
        self._noise_rng, self._fade_rng = np.random.default_rng(weather.seed).spawn(2)
        self.channel_uses = 0

    def carry(self, burst: Burst) -> Burst:
        symbols, count = burst.symbols, len(burst.symbols)
        if not count:
            raise ValueError("a burst must hold at least one symbol")
        power = np.square(symbols.view(np.float32), dtype=np.float64).sum() / count
        if not power <= POWER_LIMIT:
            raise ValueError(f"a burst's mean power must be at most 1, got {power:.4g}")
        if self.channel_uses + count > self._budget:
            raise ValueError(f"a burst of {count:,} symbols overruns the budget of {self._budget:,}")
        self.channel_uses += count
        return self._disturb(burst)

    def carry_back(self, feedback: Feedback) -> Feedback:
        return replace(feedback, channel_uses=self.channel_uses)

    def _disturb(self, burst: Burst) -> Burst:
        symbols, settings, count = burst.symbols, self._settings, len(burst.symbols)
        gains = np.ones(1, np.complex64)
        if settings.fading:
            gains = complex_gaussian(-(-count // settings.slot), 1.0, self._fade_rng)
            if settings.channel == "rayleigh-levelled":
                gains /= np.sqrt(
                    np.square(abs(symbols * per_symbol(gains, settings.slot, count))).mean() + 1e-30
                )
            symbols = symbols * per_symbol(gains, settings.slot, count)
        received = symbols + complex_gaussian(count, self._noise_power, self._noise_rng)
        return Burst(
            burst.frame, received, ChannelState(gains, self._noise_power) if settings.perfect_csi else None
        )


def per_symbol(per_slot: np.ndarray, slot: int, count: int) -> np.ndarray:
    """Spread one value per slot over a burst of `count` symbols."""
    return per_slot.repeat(min(slot, count))[:count]
