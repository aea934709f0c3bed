"""Dividing an image between bits and analog symbols, and the bits themselves.

The bits are one range-coded message: mean colour, outline, quantiser step, skeleton.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from topolink.radio.outlook import Outlook

from . import levels, transform
from .entropy import RangeDecoder, RangeEncoder, Uniform
from .outline import TIERS, Census, Outline, Prior
from .schedule import Groups, allocate
from .skeleton import BELOW_STEP, NO_SKELETON, Members, SkeletonCoder, quantise

_SURVEY_TIER, _SURVEY_FLOOR = 2, 25.0
_TIER_BITS = (0, 4, 13, 36, 90)  # a tier pays for itself from this many bits of budget per token
_SURVEY_BITS = 4  # typical bits per token of a class map
_DIGITAL_SHARES = (0.25, 0.8)  # bounds on the most that bits may take of a budget; the rest can mend them
_BIT_PRICE = 1.1  # bits cost more than they seem to, since the networks add less to them
_STEP_RANGE = range(14, 48, 2)  # squared steps to try, in levels above the weakest coefficient sent


@dataclass(frozen=True)
class Base:
    """What the bits tell the receiver. Arrays are (n, h, w, 768) but for the (n, 3) means."""

    means: np.ndarray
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


@dataclass(frozen=True)
class _Split:
    symbols: int
    distortion: float
    step: int
    weakest: float  # the variance of the weakest coefficient sent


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
        for tier in reversed(range(min(richest + 1, len(TIERS)))):
            outline, census = self._prior.describe(coefficients, tier, 0.7 * rough.weakest, survey.spectrum)
            header = self._header(means, outline)
            step = self._split(census, header.num_bits(), outlook, aim).step
            for attempt in dict.fromkeys((step, min(step + 4, NO_SKELETON), NO_SKELETON)):
                plan = self._finish(header.clone(), coefficients, means, outline, attempt)
                if outlook.symbols_for(len(plan.bits)) <= (_most_digital(outlook, aim) + aim.symbols) / 2:
                    return plan
        return plan

    def read(self, bits: bytes, height: int, width: int) -> Base:
        """The receiver's side of `plan`, for one image."""
        coder = RangeDecoder(np.frombuffer(bits + bytes(-len(bits) % 4), ">u4").astype(np.uint32))
        try:
            means = coder.decode(Uniform(256), 3).astype(np.uint8)[None]
            coefficient_levels = self._prior.levels(
                self._prior.read(coder, (1, *transform.grid(height, width)))
            )
            members = Members.find(coefficient_levels, coder.decode(Uniform(levels.COUNT)))
            indices = self._skeleton.read(members, coder)
        except AssertionError as error:  # how constriction reports words that no encoder writes
            raise ValueError("the bits received are not an outline and a skeleton") from error
        return Base(means, *self._skeleton.restore(members, indices, coefficient_levels))

    def _header(self, means: np.ndarray, outline: Outline) -> RangeEncoder:
        coder = RangeEncoder()
        coder.encode(means.ravel().astype(np.int32), Uniform(256))
        self._prior.write(outline, coder)
        return coder

    def _finish(
        self, coder: RangeEncoder, coefficients: np.ndarray, means: np.ndarray, outline: Outline, step: int
    ) -> Plan:
        coefficient_levels = self._prior.levels(outline)
        members = Members.find(coefficient_levels, step)
        indices = quantise(members.scale(coefficients))
        coder.encode(step, Uniform(levels.COUNT))
        self._skeleton.write(members, indices, coder)
        base = Base(means, *self._skeleton.restore(members, indices, coefficient_levels))
        return Plan(coder.get_compressed().astype(">u4").tobytes(), base, coefficients - base.skeleton)

    def _split(self, census: Census, header_bits: float, outlook: Outlook, aim: Aim) -> _Split:
        """The quantiser step that meets the aim best."""
        snr = outlook.analog_snr

        def weigh(step: int) -> _Split:
            bits, left = self._skeleton.forecast(census, step)
            digital = outlook.symbols_for(math.ceil((header_bits + _BIT_PRICE * bits) / 8) + 1)
            if step != NO_SKELETON and digital > _most_digital(outlook, aim):
                return _Split(aim.symbols, math.inf, step, math.inf)
            groups, analog = Groups.unsent(left.count, left.energy), max(1, aim.symbols - digital)
            if aim.distortion is not None:
                analog = groups.symbols_for(aim.distortion, snr, analog)
            taken, _ = allocate(groups.variance, groups.error, groups.count, analog, snr)
            in_skeleton = levels.VARIANCE[max(0, step - BELOW_STEP)]
            weakest = groups.variance[taken > 0].min(initial=min(in_skeleton, groups.variance[-1]))
            symbols = min(digital + analog, aim.symbols)
            return _Split(symbols, groups.distortion(analog, snr), step, max(weakest, 0.1))

        splits = [weigh(NO_SKELETON)]
        if aim.hybrid:
            weakest = int(levels.level_of(splits[0].weakest))
            splits += [weigh(min(weakest + above, NO_SKELETON)) for above in _STEP_RANGE]
        return min(splits, key=lambda split: (split.symbols, split.distortion))


def _most_digital(outlook: Outlook, aim: Aim) -> float:
    least, most = _DIGITAL_SHARES
    return min(max(aim.symbols - 2 * outlook.spare(aim.symbols), least * aim.symbols), most * aim.symbols)
