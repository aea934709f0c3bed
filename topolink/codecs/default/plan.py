"""An image's plan: its bits, and the residual that they leave to analog symbols.

The bits are one range-coded message: mean colour, JPEG lattice, side information, steps, base layer.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from topolink.radio.link_estimate import LinkEstimate

from . import lattice, transform
from .base_layer import NO_BASE_LAYER, BaseLayerCoder, Members, Steps, quantise
from .bases import TokenBases
from .entropy import RangeDecoder, RangeEncoder, Uniform
from .side_info import Prior, SideInfo
from .split import Aim, best_split, most_digital

_SURVEY_TIER, _SURVEY_FLOOR = 2, 25.0
_TIER_BITS = (0, 4, 13, 16, 55)  # a tier pays for itself from this many bits of budget per token
_FLOOR_SHARE, _FLOOR_SNR = 0.8, 20  # put the classes' variance floor near the error that will be left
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
    token_bases: TokenBases
    base_layer: np.ndarray
    levels: np.ndarray  # of the residual, which is the coefficients less the base layer


@dataclass(frozen=True)
class Plan:
    bits: bytes
    base: Base
    residual: np.ndarray


class Planner:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        self._prior, self._base_layer = Prior(tables), BaseLayerCoder(tables)

    def plan(self, images: np.ndarray, link_estimate: LinkEstimate, aim: Aim) -> Plan:
        """Plan (n, H, W, 3) uint8 images as one message; the shortest there is, if none fits the aim."""
        planes, means = transform.to_planes(images)
        coefficients = transform.analyse(planes)
        del planes
        tokens = coefficients.size // transform.COEFFICIENTS
        survey, histogram = self._prior.describe(coefficients, _SURVEY_TIER, _SURVEY_FLOOR)
        header_bits = min(
            tokens * _SURVEY_BITS, link_estimate.bytes_in(aim.symbols)
        )  # at most 1/8 of the budget
        rough = best_split(self._base_layer, histogram, header_bits, link_estimate, aim)
        richest = (
            int(np.searchsorted(_TIER_BITS, 8 * link_estimate.bytes_in(rough.symbols) / tokens, "right")) - 1
        )
        floor = _FLOOR_SHARE * rough.weakest / math.sqrt(1 + min(link_estimate.analog_snr, _FLOOR_SNR))
        worthwhile = len(images) == 1 and link_estimate.bytes_in(rough.symbols) >= _LATTICE_FROM_BYTES
        traits = Traits(means, lattice.find(images[0]) if worthwhile else None)
        for tier in reversed(range(richest + 1)):
            side_info, histogram = self._prior.describe(coefficients, tier, floor, survey.spectrum)
            header = self._header(traits, side_info)
            steps = best_split(self._base_layer, histogram, header.num_bits(), link_estimate, aim).steps
            for attempt in dict.fromkeys((steps, Steps(min(steps.coarse + 4, NO_BASE_LAYER)), Steps())):
                plan = self._finish(header.clone(), coefficients, traits, side_info, attempt)
                if (
                    link_estimate.symbols_for(len(plan.bits))
                    <= (most_digital(link_estimate, aim) + aim.symbols) / 2
                ):
                    return plan
            plan.base.token_bases.apply(coefficients, back=True)
        if link_estimate.symbols_for(len(plan.bits)) < aim.symbols:
            return plan
        bare = replace(side_info, spectrum=0 * side_info.spectrum)  # the same for every aim
        return self._finish(self._header(traits, bare), coefficients, traits, bare, Steps())

    def read(self, bits: bytes, height: int, width: int) -> Base:
        """The receiver's side of `plan`, for one image."""
        coder = RangeDecoder(np.frombuffer(bits + bytes(-len(bits) % 4), ">u4").astype(np.uint32))
        try:
            traits = Traits(coder.decode(Uniform(256), 3).astype(np.uint8)[None], lattice.read(coder))
            side_info = self._prior.read(coder, (1, *transform.grid(height, width)))
            coefficient_levels = self._prior.levels(side_info)
            members = Members.find(coefficient_levels, Steps.read(coder))
            indices = self._base_layer.read(members, coder)
        except AssertionError as error:  # how constriction reports words that no encoder writes
            raise ValueError("the bits received are not side information and a base layer") from error
        token_bases = self._prior.token_bases(side_info.classes)
        return Base(traits, token_bases, *self._base_layer.restore(members, indices, coefficient_levels))

    def _header(self, traits: Traits, side_info: SideInfo) -> RangeEncoder:
        coder = RangeEncoder()
        coder.encode(traits.means.ravel().astype(np.int32), Uniform(256))
        lattice.write(traits.jpeg_steps, coder)
        self._prior.write(side_info, coder)
        return coder

    def _finish(
        self, coder: RangeEncoder, coefficients: np.ndarray, traits: Traits, side_info: SideInfo, steps: Steps
    ) -> Plan:
        coefficient_levels = self._prior.levels(side_info)
        members = Members.find(coefficient_levels, steps)
        indices = quantise(members.scale(coefficients))
        steps.write(coder)
        self._base_layer.write(members, indices, coder)
        token_bases = self._prior.token_bases(side_info.classes)
        base = Base(traits, token_bases, *self._base_layer.restore(members, indices, coefficient_levels))
        return Plan(coder.get_compressed().astype(">u4").tobytes(), base, coefficients - base.base_layer)
