"""The meter around any channel: it counts the channel uses, and holds the transmitter to its limits."""

import math
from dataclasses import replace

import numpy as np

from topolink.limits import MAX_SILENCE
from topolink.messages import Burst, Feedback, Setup
from topolink.radio.ofdm.numerology import MOST_CLOCK_ERROR, OCCUPANCY
from topolink.settings import OFDM, Weather

from .chain import Chain, ChannelModel
from .damage import RowDamage

POWER_LIMIT = 1.001  # mean power of a burst, with room for float32 rounding


class Meter:
    def __init__(self, setup: Setup, weather: Weather, model: ChannelModel) -> None:
        self._budget, self._profile = setup.budget, model.profile(setup.settings)
        self._occupancy = OCCUPANCY if self._profile.waveform == OFDM else 1
        self._chain = Chain(model, self._profile.slot, weather, self._occupancy)
        self._timing_rng = np.random.default_rng([weather.seed, 3])
        self._damage = RowDamage(setup, weather) if weather.missing or weather.distorted else None
        self.channel_uses = 0

    def carry(self, burst: Burst) -> Burst:
        symbols, count = burst.symbols, len(burst.symbols)
        if not count:
            raise ValueError("a burst must hold at least one symbol")
        power = np.square(symbols.view(np.float32), dtype=np.float64).sum() / count
        if not power <= POWER_LIMIT:
            raise ValueError(f"a burst's mean power must be at most 1, got {power:.4g}")
        count = math.ceil(count * self._occupancy)
        if self.channel_uses + count > self._budget:
            raise ValueError(f"a burst of {count:,} symbols overruns the budget of {self._budget:,}")
        self.channel_uses += count
        if self._profile.waveform == OFDM:  # the receiver is not told when a packet starts
            after = MAX_SILENCE // 2 + round(MOST_CLOCK_ERROR * len(symbols))
            symbols = np.pad(symbols, (int(self._timing_rng.integers(MAX_SILENCE)), after))
        received = self._damage.around(self._chain, burst) if self._damage else self._chain(symbols)
        return Burst(burst.frame, received, self._chain.state() if self._profile.perfect_csi else None)

    def carry_back(self, feedback: Feedback) -> Feedback:
        return replace(feedback, channel_uses=self.channel_uses)
