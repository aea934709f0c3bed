"""The split between bits and analog symbols: a search among quantiser steps, on forecasts alone."""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from topolink.radio.link_estimate import LinkEstimate

from . import levels
from .base_layer import BELOW_STEP, NO_BASE_LAYER, BaseLayerCoder, Steps
from .groups import Groups
from .histogram import Histogram

_DIGITAL_SHARES = (0.25, 0.8)  # bounds on the most that bits may take of a budget; the rest can mend them
_STEP_RANGE = range(16, 48, 6)  # squared steps to try, in levels above the weakest coefficient sent
_FINE_FROM_DB = 9  # below this SNR a fine step gains nothing
_USUAL_FALL = 0.16  # octaves by which a photo has fewer coefficients at each higher level
_NEGLIGIBLE = 1.0  # summed squared error; without this slack, float rounding can put an outcome out of reach
_MOVES = np.kron([[2], [-2]], [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])  # of a search among Steps


@dataclass(frozen=True)
class Aim:
    """Use at most `symbols`; with a `distortion` (a summed squared error), only as many as reach it."""

    symbols: int
    distortion: float | None = None
    hybrid: bool = True
    previewed: bool = False
    outcome: "Outcome | None" = None  # replaces the distortion, wherever the levels are known


@dataclass(frozen=True, order=True)
class Split:
    symbols: int
    distortion: float
    steps: Steps = field(compare=False)
    weakest: float = field(compare=False)  # the variance of the weakest coefficient sent
    analog: int = field(default=0, compare=False)  # of the symbols
    analog_from: float = field(default=math.inf, compare=False)  # the least variance that gets a value
    water: float = field(default=0.0, compare=False)  # such a value's error, over its deviation before


@dataclass(frozen=True)
class Outcome:
    """For each level: the share of a coefficient that is lost, and the variance of its other errors."""

    lost: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, split: Split, base_layer: BaseLayerCoder) -> "Outcome":
        error = np.where(
            split.analog_from <= levels.VARIANCE, split.water * levels.DEVIATION, levels.VARIANCE
        )
        lost = error / levels.VARIANCE
        noise = error * (1 - lost)
        inside, left, shares, _ = base_layer.outcomes(split.steps)
        lost[inside], noise[inside] = 0, (error[left].reshape(-1, 2) * shares).sum(1)
        return cls(lost, noise)

    def eased(self, rise: float) -> "Outcome":
        """If steps and water were so many levels higher."""
        level = np.arange(levels.COUNT)
        lost, noise = (np.interp(level - rise, level, each) for each in (self.lost, self.noise))
        return Outcome(lost, noise * 2 ** (rise / 4))

    def distortion(self, histogram: Histogram) -> float:
        return float(histogram.energy @ np.square(self.lost) + histogram.count @ self.noise)


def best_split(
    base_layer: BaseLayerCoder,
    histogram: Histogram,
    header_bits: float,
    link_estimate: LinkEstimate,
    aim: Aim,
) -> Split:
    """The quantiser steps that meet the aim best."""
    snr, most = link_estimate.analog_snr, most_digital(link_estimate, aim)
    distortion = aim.outcome.distortion(histogram) + _NEGLIGIBLE if aim.outcome else aim.distortion

    @cache
    def weigh(steps: Steps) -> Split:
        bits, left = base_layer.forecast(histogram, steps)
        digital = link_estimate.symbols_for(math.ceil((header_bits + base_layer.bit_price * bits) / 8) + 1)
        if steps != Steps() and digital > most:
            return Split(aim.symbols, math.inf, steps, math.inf)
        groups, analog = Groups.unsent(left.count, left.energy), max(1, aim.symbols - digital)
        if distortion is not None:
            analog = groups.symbols_for(distortion, snr, analog)
        taken, after = groups.allocate(analog, snr)
        in_base_layer = levels.VARIANCE[
            max(0, (steps.fine if steps.fine_below else steps.coarse) - BELOW_STEP)
        ]
        analog_from = groups.variance[taken > 0].min(initial=math.inf)
        weakest, water = (
            min(analog_from, in_base_layer, groups.variance[-1]),
            after[-1] / math.sqrt(groups.variance[-1]),
        )
        symbols = min(digital + analog, aim.symbols)
        return Split(
            symbols, groups.distortion(analog, snr), steps, max(weakest, 0.1), analog, analog_from, water
        )

    best = weigh(Steps())
    if not aim.hybrid:
        return best
    weakest = int(levels.level_of(best.weakest))
    rough = min(weigh(_bounded(weakest + above)) for above in _STEP_RANGE)
    best = min(best, *(weigh(_bounded(rough.steps.coarse + nudge)) for nudge in (0, -4, -2, 2)))
    if link_estimate.analog_snr_db < _FINE_FROM_DB:
        return best
    weakest = int(levels.level_of(best.weakest))
    fine = weigh(_bounded(best.steps.coarse, weakest + 6, weakest))
    while (near := min(weigh(_bounded(*(fine.steps + move))) for move in _MOVES)) < fine:
        fine = near
    return min(best, fine)


def usual_split(base_layer: BaseLayerCoder, link_estimate: LinkEstimate, mse: float, hybrid: bool) -> Split:
    """That of a typical photo with this error."""
    above = np.arange(levels.COUNT) - levels.level_of(mse / 4)
    count = np.where(above < 0, 0, 1e5 * np.exp2(-_USUAL_FALL * above)).round()
    aim = Aim(round(8 * count.sum()), mse * count.sum(), hybrid)
    return best_split(base_layer, Histogram(count, count * levels.VARIANCE), 0, link_estimate, aim)


def most_digital(link_estimate: LinkEstimate, aim: Aim) -> float:
    least, most = _DIGITAL_SHARES
    return min(
        max(aim.symbols - 2 * link_estimate.spare(aim.symbols), least * aim.symbols), most * aim.symbols
    )


def _bounded(*numbers: int) -> Steps:
    return Steps(*(min(max(int(number), 1), NO_BASE_LAYER) for number in numbers))
