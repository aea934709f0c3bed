"""An image's plan: its bits, and the residual that they leave to analog symbols.

The bits are one range-coded message: mean colour, JPEG lattice, outline, quantiser steps, skeleton.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from topolink.radio.outlook import Outlook

from . import lattice, transform
from .bases import Turns
from .entropy import RangeDecoder, RangeEncoder, Uniform
from .outline import Outline, Prior
from .skeleton import NO_SKELETON, Members, SkeletonCoder, Steps, quantise
from .split import Aim, best_split, most_digital

_SURVEY_TIER, _SURVEY_FLOOR = 2, 25.0
_TIER_BITS = (0, 4, 13, 16, 55)  # a tier pays for itself from this many bits of budget per token
_SURVEY_BITS = 4  # typical bits per token of a class map
_LATTICE_FROM_BYTES = 4000  # a smaller budget gains less from a lattice than its steps cost


@dataclass(frozen=True)
class Traits:
    """What is known of the pixels, outside the transform."""

    means: np.ndarray  # (n, 3)
    jpeg_steps: np.ndarray | None


@dataclass(frozen=True)
class Base:
    """What the bits tell the receiver. Arrays are (n, h, w, 768)."""

    traits: Traits
    turns: Turns
    skeleton: np.ndarray
    levels: np.ndarray  # of the residual, which is the coefficients less the skeleton


@dataclass(frozen=True)
class Plan:
    bits: bytes
    base: Base
    residual: np.ndarray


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
        rough = best_split(self._skeleton, census, header_bits, outlook, aim)
        richest = int(np.searchsorted(_TIER_BITS, 8 * outlook.bytes_in(rough.symbols) / tokens, "right")) - 1
        floor = 0.8 * rough.weakest / math.sqrt(1 + min(outlook.analog_snr, 20))  # near the error left
        worthwhile = len(images) == 1 and outlook.bytes_in(rough.symbols) >= _LATTICE_FROM_BYTES
        traits = Traits(means, lattice.find(images[0]) if worthwhile else None)
        for tier in reversed(range(richest + 1)):
            outline, census = self._prior.describe(coefficients, tier, floor, survey.spectrum)
            header = self._header(traits, outline)
            steps = best_split(self._skeleton, census, header.num_bits(), outlook, aim).steps
            for attempt in dict.fromkeys((steps, Steps(min(steps.coarse + 4, NO_SKELETON)), Steps())):
                plan = self._finish(header.clone(), coefficients, traits, outline, attempt)
                if outlook.symbols_for(len(plan.bits)) <= (most_digital(outlook, aim) + aim.symbols) / 2:
                    return plan
            plan.base.turns.apply(coefficients, back=True)
        if outlook.symbols_for(len(plan.bits)) < aim.symbols:
            return plan
        bare = replace(outline, spectrum=0 * outline.spectrum)  # the same for every aim
        return self._finish(self._header(traits, bare), coefficients, traits, bare, Steps())

    def read(self, bits: bytes, height: int, width: int) -> Base:
        """The receiver's side of `plan`, for one image."""
        coder = RangeDecoder(np.frombuffer(bits + bytes(-len(bits) % 4), ">u4").astype(np.uint32))
        try:
            traits = Traits(coder.decode(Uniform(256), 3).astype(np.uint8)[None], lattice.read(coder))
            outline = self._prior.read(coder, (1, *transform.grid(height, width)))
            coefficient_levels = self._prior.levels(outline)
            members = Members.find(coefficient_levels, Steps.read(coder))
            indices = self._skeleton.read(members, coder)
        except AssertionError as error:  # how constriction reports words that no encoder writes
            raise ValueError("the bits received are not an outline and a skeleton") from error
        turns = self._prior.turns(outline.classes)
        return Base(traits, turns, *self._skeleton.restore(members, indices, coefficient_levels))

    def _header(self, traits: Traits, outline: Outline) -> RangeEncoder:
        coder = RangeEncoder()
        coder.encode(traits.means.ravel().astype(np.int32), Uniform(256))
        lattice.write(traits.jpeg_steps, coder)
        self._prior.write(outline, coder)
        return coder

    def _finish(
        self, coder: RangeEncoder, coefficients: np.ndarray, traits: Traits, outline: Outline, steps: Steps
    ) -> Plan:
        coefficient_levels = self._prior.levels(outline)
        members = Members.find(coefficient_levels, steps)
        indices = quantise(members.scale(coefficients))
        steps.write(coder)
        self._skeleton.write(members, indices, coder)
        turns = self._prior.turns(outline.classes)
        base = Base(traits, turns, *self._skeleton.restore(members, indices, coefficient_levels))
        return Plan(coder.get_compressed().astype(">u4").tobytes(), base, coefficients - base.skeleton)
