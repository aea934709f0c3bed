"""Dividing an image between bits and analog symbols, and the bits themselves.

The bits are one range-coded message: mean colour, outline, quantiser steps, skeleton.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cache

import numpy as np

from topolink.radio.outlook import Outlook

from . import levels, transform
from .bases import Turns
from .entropy import RangeDecoder, RangeEncoder, Uniform
from .outline import Census, Outline, Prior
from .schedule import Groups, allocate
from .skeleton import BELOW_STEP, NO_SKELETON, Members, SkeletonCoder, Steps, quantise

_SURVEY_TIER, _SURVEY_FLOOR = 2, 25.0
_TIER_BITS = (0, 4, 13, 16, 55)  # a tier pays for itself from this many bits of budget per token
_SURVEY_BITS = 4  # typical bits per token of a class map
_DIGITAL_SHARES = (0.25, 0.8)  # bounds on the most that bits may take of a budget; the rest can mend them
_BIT_PRICE = 1.1  # bits cost more than they seem to, since the networks add less to them
_STEP_RANGE = range(16, 48, 6)  # squared steps to try, in levels above the weakest coefficient sent
_FINE_FROM_DB = 11  # below this SNR a fine step gains nothing
_MOVES = np.kron([[2], [-2]], [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])  # of a search among Steps


@dataclass(frozen=True)
class Base:
    """What the bits tell the receiver. Arrays are (n, h, w, 768) but for the (n, 3) means."""

    means: np.ndarray
    turns: Turns
    skeleton: np.ndarray
    levels: np.ndarray  # of the residual, which is the coefficients less the skeleton


@dataclass(frozen=True)
class Plan:
    bits: bytes
    base: Base
    residual: np.ndarray


@dataclass(frozen=True)
class Aim:
    """Use at most `symbols`; with a `distortion` (a summed squared error), only as many as reach it."""

    symbols: int
    distortion: float | None = None
    hybrid: bool = True


@dataclass(frozen=True, order=True)
class _Split:
    symbols: int
    distortion: float
    steps: Steps = field(compare=False)
    weakest: float = field(compare=False)  # the variance of the weakest coefficient sent


class Planner:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        self._prior, self._skeleton = Prior(tables), SkeletonCoder(tables)

    def plan(self, images: np.ndarray, outlook: Outlook, aim: Aim) -> Plan:
        """Plan (n, H, W, 3) uint8 images as one message; the shortest there is, if none fits the aim."""
        planes, means = transform.to_planes(images)
        coefficients = transform.analyse(planes)
        del planes
        tokens = coefficients.size // transform.COEFFICIENTS
        survey, census = self._prior.describe(coefficients, _SURVEY_TIER, _SURVEY_FLOOR)
        header_bits = min(tokens * _SURVEY_BITS, outlook.bytes_in(aim.symbols))  # at most 1/8 of the budget
        rough = self._split(census, header_bits, outlook, aim)
        richest = int(np.searchsorted(_TIER_BITS, 8 * outlook.bytes_in(rough.symbols) / tokens, "right")) - 1
        floor = 0.8 * rough.weakest / math.sqrt(1 + min(outlook.analog_snr, 20))  # near the error left
        for tier in reversed(range(richest + 1)):
            outline, census = self._prior.describe(coefficients, tier, floor, survey.spectrum)
            header = self._header(means, outline)
            steps = self._split(census, header.num_bits(), outlook, aim).steps
            for attempt in dict.fromkeys((steps, Steps(min(steps.coarse + 4, NO_SKELETON)), Steps())):
                plan = self._finish(header.clone(), coefficients, means, outline, attempt)
                if outlook.symbols_for(len(plan.bits)) <= (_most_digital(outlook, aim) + aim.symbols) / 2:
                    return plan
            plan.base.turns.apply(coefficients, back=True)
        if outlook.symbols_for(len(plan.bits)) < aim.symbols:
            return plan
        bare = replace(outline, spectrum=0 * outline.spectrum)  # the same for every aim
        return self._finish(self._header(means, bare), coefficients, means, bare, Steps())

    def read(self, bits: bytes, height: int, width: int) -> Base:
        """The receiver's side of `plan`, for one image."""
        coder = RangeDecoder(np.frombuffer(bits + bytes(-len(bits) % 4), ">u4").astype(np.uint32))
        try:
            means = coder.decode(Uniform(256), 3).astype(np.uint8)[None]
            outline = self._prior.read(coder, (1, *transform.grid(height, width)))
            coefficient_levels = self._prior.levels(outline)
            members = Members.find(coefficient_levels, Steps.read(coder))
            indices = self._skeleton.read(members, coder)
        except AssertionError as error:  # how constriction reports words that no encoder writes
            raise ValueError("the bits received are not an outline and a skeleton") from error
        turns = self._prior.turns(outline.classes)
        return Base(means, turns, *self._skeleton.restore(members, indices, coefficient_levels))

    def _header(self, means: np.ndarray, outline: Outline) -> RangeEncoder:
        coder = RangeEncoder()
        coder.encode(means.ravel().astype(np.int32), Uniform(256))
        self._prior.write(outline, coder)
        return coder

    def _finish(
        self, coder: RangeEncoder, coefficients: np.ndarray, means: np.ndarray, outline: Outline, steps: Steps
    ) -> Plan:
        coefficient_levels = self._prior.levels(outline)
        members = Members.find(coefficient_levels, steps)
        indices = quantise(members.scale(coefficients))
        steps.write(coder)
        self._skeleton.write(members, indices, coder)
        turns = self._prior.turns(outline.classes)
        base = Base(means, turns, *self._skeleton.restore(members, indices, coefficient_levels))
        return Plan(coder.get_compressed().astype(">u4").tobytes(), base, coefficients - base.skeleton)

    def _split(self, census: Census, header_bits: float, outlook: Outlook, aim: Aim) -> _Split:
        """The quantiser steps that meet the aim best."""
        snr, most_digital = outlook.analog_snr, _most_digital(outlook, aim)

        @cache
        def weigh(steps: Steps) -> _Split:
            bits, left = self._skeleton.forecast(census, steps)
            digital = outlook.symbols_for(math.ceil((header_bits + _BIT_PRICE * bits) / 8) + 1)
            if steps != Steps() and digital > most_digital:
                return _Split(aim.symbols, math.inf, steps, math.inf)
            groups, analog = Groups.unsent(left.count, left.energy), max(1, aim.symbols - digital)
            if aim.distortion is not None:
                analog = groups.symbols_for(aim.distortion, snr, analog)
            taken, _ = allocate(groups.variance, groups.error, groups.count, analog, snr)
            in_skeleton = levels.VARIANCE[
                max(0, (steps.fine if steps.fine_below else steps.coarse) - BELOW_STEP)
            ]
            weakest = groups.variance[taken > 0].min(initial=min(in_skeleton, groups.variance[-1]))
            symbols = min(digital + analog, aim.symbols)
            return _Split(symbols, groups.distortion(analog, snr), steps, max(weakest, 0.1))

        best = weigh(Steps())
        if not aim.hybrid:
            return best
        weakest = int(levels.level_of(best.weakest))
        rough = min(weigh(_bounded(weakest + above)) for above in _STEP_RANGE)
        best = min(best, *(weigh(_bounded(rough.steps.coarse + nudge)) for nudge in (0, -4, -2, 2)))
        if outlook.analog_snr_db < _FINE_FROM_DB:
            return best
        weakest = int(levels.level_of(best.weakest))
        fine = weigh(_bounded(best.steps.coarse, weakest + 6, weakest))
        while (near := min(weigh(_bounded(*(astuple(fine.steps) + move))) for move in _MOVES)) < fine:
            fine = near
        return min(best, fine)


def _bounded(*numbers: int) -> Steps:
    return Steps(*(min(max(int(number), 1), NO_SKELETON) for number in numbers))


def _most_digital(outlook: Outlook, aim: Aim) -> float:
    least, most = _DIGITAL_SHARES
    return min(max(aim.symbols - 2 * outlook.spare(aim.symbols), least * aim.symbols), most * aim.symbols)
