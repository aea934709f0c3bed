"""Link adaptation: fitting a source to the channel, to the budget and to the target."""

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from topolink.codecs.base import Foresight, Goal
from topolink.messages import Setup, TooSmallBudget
from topolink.radio import waveforms
from topolink.radio.link_estimate import LinkEstimate
from topolink.settings import format_ratio
from topolink.sources.base import Source

if TYPE_CHECKING:
    from topolink.components import Components

BRIEF_MARGIN_DB = 1.0  # for bits that can be mended only once, or only by a whole repeat
_BLIND_MARGIN_DB, _BLIND_FADING_MARGIN_DB = 8.0, 13.0  # for bits that cannot be mended
_LAST_RESERVE_DB = 1.0  # above the target, for a burst that cannot be topped up
_TOP_UP_RESERVE_DB = 0.04  # it doubles with each further NAK
_TOP_UP_SLOPE = 1.2  # dB of forecast for a dB of gap: late symbols gain less
_FEATURE_RESERVE = 2.5  # times that of the PSNR, since the worst tile varies more than the mean
_FADING_FEATURE_RESERVE_DB = 1.0  # since no one foresees which coefficients a fade will take
_MOST_GAP_DB = 10  # that one top-up tries to close
_MOST_GROWTH = 3  # times the symbols so far, in a top-up for the PSNR: a wide gap is a rough estimate
_LEAST_TOP_UP, _LEAST_TOP_UP_SHARE = 4, 200  # symbols, and one part in so many of those sent
_PROTECTED_SHARE = 0.9  # of the budget, that bits with a margin may take from analog symbols
_SIDE_INFO_BYTES = 26  # kept free for a detector
_ADVICE_SLACK = 1.02  # so that a ratio in a refusal is enough after rounding


class LinkAdapter:
    """What a policy plans with. The transmitter keeps `used` and `rounds_done` up to date."""

    def __init__(self, setup: Setup, components: "Components", source: Source) -> None:
        self.settings, self.profile, self.budget = setup.settings, components.profile(setup), setup.budget
        self.phy, self.encoder = waveforms.transmitter(self.profile), components.codec.encoder(source.payload)
        self.used = self.rounds_done = 0
        self._source, self._detector, self._exact = source, components.detector, components.codec.exact
        self._features = components.features
        self._target_db = self.settings.target_psnr
        self._rounding_loss_db = source.rounding_loss_db(self._target_db) if self._target_db else 0.0

    @property
    def judged(self) -> bool:
        """A detector decides, and not a fixed ratio."""
        return self._detector is not None

    @property
    def rounds_left(self) -> int:
        return self.settings.rounds - self.rounds_done

    @property
    def room(self) -> int:
        """The data symbols that the budget still holds in one burst."""
        return self.phy.room(self.budget - self.used)

    def plan(
        self, snr_db: float, margin_db: float = 0, reserve_db: float = 0, copies: int = 1
    ) -> LinkEstimate:
        """Encode for what is left of the budget, and set `encoding` and `digital`.

        Args:
            snr_db: The SNR to expect.
            margin_db: How far below it the bits should decode. It is lowered until they fit the budget.
            reserve_db: How far above the target the first analog symbols aim, if more can follow.
            copies: Equal transmissions that share the budget.
        """
        symbols, self._reserve_db = (self.budget - self.used) // copies, reserve_db
        room, preamble = self.phy.layout(symbols, 1).room(symbols), self._source.preamble
        margin_db = self._margin_db(margin_db)
        one_shot = self.settings.rounds == 1
        for tried_db, sure in dict.fromkeys(
            [*product((margin_db, margin_db / 2, 0), [one_shot]), (0, False)]
        ):
            estimate = self.profile.estimate(snr_db, tried_db, sure)
            reserved = estimate.symbols_for(_SIDE_INFO_BYTES * self.judged) + estimate.symbols_for(
                len(preamble)
            )
            goal = Goal(max(1, room - reserved), self._aim_db(), not one_shot)
            if self._features:
                goal = replace(goal, shortfall=self._shortfall_db, usual_mse=self._features.usual_mse)
            self.encoding = plan = self.encoder.plan(estimate, goal)
            capacity = len(plan.bits) + estimate.bytes_in(plan.analog) if self.judged else 0
            side_info = (
                self._detector.side_info(self._source.payload, plan, capacity) if self._detector else b""
            )
            if self._features:
                spare = estimate.bytes_in(room) - capacity - len(preamble + side_info)
                side_info += self._features.side_info(self._source.payload, plan.foresight, spare)
            message = preamble + side_info + plan.bits
            self.digital = estimate.symbols_for(len(message))
            if self.digital <= room * (_PROTECTED_SHARE if tried_db and plan.analog else 1):
                break
        if self.digital > room and not self.rounds_done:
            raise TooSmallBudget(self._refusal(snr_db, copies))
        self.phy.load(message, estimate.order, plan.pilot_boost)
        return estimate

    def first_analog(self, estimate: LinkEstimate, room: int) -> int:
        """The analog symbols that fill `room`, or that should just reach the target."""
        aim_db = self._aim_db()
        if room <= 0 or not self.encoding.analog:
            return 0
        return room if aim_db is None else max(self._symbols_for(aim_db, estimate, room), not self.digital)

    def top_up(self, low_db: float, estimate: LinkEstimate, room: int, segments: int) -> int:
        """The analog symbols that close the gap from `low_db` to the target, after so many segments."""
        gap_db = min((self._target_db or 0) - low_db, _MOST_GAP_DB)
        last = self.rounds_left == 1
        reserve_db = _LAST_RESERVE_DB if last else _TOP_UP_RESERVE_DB * 2 ** max(0, segments - 1)
        rise_db = _TOP_UP_SLOPE * gap_db + reserve_db * (gap_db > 0)  # features alone need no reserve
        most = room if last else min(room, _MOST_GROWTH * self.used)
        wanted = max(
            min(most, self.encoder.symbols_for(self.encoder.forecast_db() + rise_db, estimate, room)),
            self.encoder.symbols_owed(estimate, room),
        )
        return wanted and min(room, max(wanted, self.used // _LEAST_TOP_UP_SHARE, _LEAST_TOP_UP))

    def _symbols_for(self, psnr_db: float, estimate: LinkEstimate, room: int) -> int:
        return max(
            self.encoder.symbols_for(psnr_db, estimate, room), self.encoder.symbols_owed(estimate, room)
        )

    def _shortfall_db(self, foresight: Foresight) -> np.ndarray:
        assert self._features
        reserve_db = (
            _FEATURE_RESERVE * max(0, self._final_reserve_db())
            + _FADING_FEATURE_RESERVE_DB * self.profile.fading
        )
        return self._features.shortfall_db(self._source.payload, foresight) + reserve_db

    def _margin_db(self, mendable_db: float) -> float:
        if self.settings.margin_db is not None:
            return self.settings.margin_db
        if self.settings.rounds > 1:
            return mendable_db
        if self.profile.fading and self.profile.slot > 1:
            return _BLIND_FADING_MARGIN_DB
        # A margin on bits that fill the budget costs its whole size, so a baseline gets only what it needs.
        return 0 if self._exact else _BLIND_MARGIN_DB

    def _aim_db(self) -> float | None:
        if self._target_db is None:
            return None
        return self._target_db + (self._rounding_loss_db + self._final_reserve_db())

    def _final_reserve_db(self) -> float:
        final = self.rounds_left == 1 or self.settings.rounds == 2
        return 0.0 if self._exact else _LAST_RESERVE_DB if final else self._reserve_db

    def _refusal(self, snr_db: float, copies: int) -> str:
        info = self._source.info
        least = _ADVICE_SLACK * (self.phy.layout(self.digital, 1).length(self.digital) + 1) * copies
        advice = f"the ratio must be at least {format_ratio(least / info.size)}"
        if least > min(info.ratio_limit * info.size, info.budget_limit):
            advice = (
                f"no ratio up to the limit of {info.ratio_limit:,} is enough, so it needs a better channel"
            )
        return (
            f"a budget of {self.budget:,} symbols is too small for the header of a {info} "
            f"at {snr_db:g} dB: {advice}"
        )
