"""The meter around any channel: it counts the channel uses, and holds the transmitter to its limits."""

from dataclasses import replace

import numpy as np

from topolink.messages import Burst, Feedback, Setup
from topolink.settings import Weather

from .chain import Chain, ChannelModel
from .damage import RowDamage

POWER_LIMIT = 1.001  # mean power of a burst, with room for float32 rounding


class Meter:
    def __init__(self, setup: Setup, weather: Weather, model: ChannelModel) -> None:
        self._budget, self._profile = setup.budget, model.profile(setup.settings)
        self._chain = Chain(model, self._profile.slot, weather)
        self._damage = RowDamage(setup, weather) if weather.missing or weather.distorted else None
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
        received = self._damage.around(self._chain, burst) if self._damage else self._chain(symbols)
        return Burst(burst.frame, received, self._chain.state() if self._profile.perfect_csi else None)

    def carry_back(self, feedback: Feedback) -> Feedback:
        return replace(feedback, channel_uses=self.channel_uses)
