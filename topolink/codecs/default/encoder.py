"""The default codec's transmitting end."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np

from topolink import progress, threads
from topolink.codecs.base import Encoder, EncodingPlan, Foresight, Goal
from topolink.radio.link_estimate import LinkEstimate
from topolink.sources.images import quality

from . import levels, preview, transform
from .analog import Residual
from .plan import Base, Plan
from .reconstruction import reconstruct, rounded
from .split import Aim

if TYPE_CHECKING:
    from .codec import DefaultCodec

_BOOST_PER_DB, _MOST_BOOST = 0.9, 8  # grades, for a shortfall that the full forecast still shows
_UNMENDED_SHARE = 0.35  # of the weighted distortion that naming a tile adds; the next burst removes the rest
_PILOT_BOOST = 3  # where a wrong gain would scale the whole picture, or fail bits that nothing will mend


class DefaultEncoder(Encoder):
    def __init__(self, codec: "DefaultCodec", image: np.ndarray) -> None:
        self._codec, self._image = codec, image
        self._size = math.prod(transform.grid(*image.shape[:2])) * transform.COEFFICIENTS

    @progress.task("Planning")
    @threads.serial_blas()
    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        for name in ("_residual", "_schedule"):  # those of an earlier plan would double the memory
            vars(self).pop(name, None)
        hybrid = self._codec.hybrid
        self._gain_db = self._codec.gains_db["hybrid" if hybrid else "analog"]
        planner, grades = self._codec.planner, None
        distortion = None if goal.psnr_db is None else self._distortion(goal.psnr_db)
        predicted = 10 ** (self._codec.gains_db.get("predictor", 0) * hybrid / 10)
        aim = Aim(goal.symbols, distortion and distortion * predicted, hybrid, not goal.feedback)
        if goal.shortfall:
            grades, aim = planner.emphasise(self._image, link_estimate, aim, goal.shortfall, goal.usual_mse)
        plan = planner.plan(self._image[None], link_estimate, aim, grades)
        plan = plan.with_predictions(self._codec.predict(plan.base))
        self._residual, self._previewed = (
            Residual(plan.residual, plan.base.levels, plan.base.axes),
            aim.previewed,
        )
        self._schedule, self._started = plan.base.schedule(plan.residual), False
        snr, foresight, self._allowed = link_estimate.analog_snr, None, math.inf
        analog = room = max(0, goal.symbols - link_estimate.symbols_for(len(plan.bits)))
        if goal.psnr_db is not None:
            analog = self.symbols_for(goal.psnr_db, link_estimate, room)
        if aim.outcome:
            analog = min(room, max(analog, plan.analog))
        if goal.shortfall:
            if analog < room:
                foresight = self._foresee(plan.base, analog, link_estimate)
                plan, analog = self._boost(plan, goal.shortfall(foresight), analog, snr)
                analog = min(room, analog)
            self._allowed = self._schedule.groups.as_weighted(modelled=True).distortion(analog, snr)
        return EncodingPlan(
            plan.bits,
            analog,
            1 if hybrid and goal.feedback else _PILOT_BOOST,
            self._schedule.groups.surprise_db(analog, snr),
            foresight=foresight,
        )

    def _boost(self, plan: Plan, shortfall_db: np.ndarray, analog: int, snr: float) -> tuple[Plan, int]:
        """Emphasise what the draft missed, and add analog symbols so that other tokens keep their quality."""
        before = self._schedule.groups
        grades = np.ceil(_BOOST_PER_DB * shortfall_db).clip(0, _MOST_BOOST)
        plan = plan.boosted(grades[None].astype(int))
        self._schedule, weakest = plan.base.schedule(plan.residual), before.weakest(analog, snr)
        return plan, analog + self._schedule.groups.symbols_down_to(weakest) - before.symbols_down_to(weakest)

    def mend(self, tiles: Sequence[int]) -> None:
        before = self._schedule.groups.as_weighted(modelled=True).distortion(0, 1.0)
        self._schedule.mend(tiles)
        added = self._schedule.groups.as_weighted(modelled=True).distortion(0, 1.0) - before
        self._allowed = before + _UNMENDED_SHARE * added

    def symbols_owed(self, link_estimate: LinkEstimate, most: int) -> int:
        return self._schedule.groups.as_weighted(modelled=True).symbols_for(
            self._allowed, link_estimate.analog_snr, most
        )

    def _foresee(self, base: Base, analog: int, link_estimate: LinkEstimate) -> Foresight:
        """Decode the first burst as it would arrive without noise."""
        estimate, error, noise = self._residual.noiseless(
            deepcopy(self._schedule).next(analog, link_estimate.analog_snr_db), link_estimate.analog_snr
        )
        seen = reconstruct(base, estimate, error, self._codec.decoder_network, self._image.shape[:2])
        return Foresight(seen.image, base.axes.colours.pixel_noise(noise)[0])

    def forecast_db(self) -> float:
        mse = self._schedule.groups.distortion(0, 1.0) / self._size
        return quality.psnr_of(rounded(mse / 10 ** (self._gain_db / 10)))

    def symbols_for(self, psnr_db: float, link_estimate: LinkEstimate, most: int) -> int:
        return self._schedule.groups.symbols_for(self._distortion(psnr_db), link_estimate.analog_snr, most)

    @threads.serial_blas()
    def analog(self, count: int, snr_db: int) -> np.ndarray:
        first, self._started, network = not self._started, True, self._codec.encoder_network
        head = preview.length(count) * (self._previewed and first)
        sent, shaping = self._schedule.next(count - head, snr_db), np.zeros(1, np.float32)
        if network and first:  # later bursts mend what this one leaves
            shaping = self._residual.shaping(network, self._image, sent, levels.linear_snr(snr_db))
        symbols = self._residual.symbols(sent, count - head, shaping)
        return np.r_[preview.encode(self._image, head), symbols] if head else symbols

    def _distortion(self, psnr_db: float) -> float:
        """The linear code's summed squared error at which the finished picture has this PSNR."""
        mse = quality.mse_of(psnr_db)
        return max(mse - quality.ROUNDING_MSE, mse / 2) * 10 ** (self._gain_db / 10) * self._size
