"""A complex behind the link's codec interface.

A table that fits the budget goes whole as bits, and arrives exactly. Any other complex goes as its
structure in bits, then a row of symbols for each simplex.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topolink import limits
from topolink.codecs.base import Codec, Encoder, EncodingPlan, Goal
from topolink.messages import TooSmallBudget
from topolink.models import Model
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.settings import COMPLEX
from topolink.sources.complexes.cochains import Complex, Recovery
from topolink.sources.complexes.skeleton import Skeleton
from topolink.sources.complexes.sums import Terms

from . import structure
from .guesses import Guesser
from .repair import GRAPH, repair
from .rows import Ladder, fold

_LEAST_ROW, _AMPLE_ROW = 2, 3  # symbols in a row; with only one, neighbouring levels are confused
_PARITY_SPARE, _MARGIN_SPARE, _SPARE_SYMBOLS = 1.5, 4, 100  # times the structure's symbols; and on top
_LADDER_BYTES = len(Ladder(0, 0, 0).pack())
_TABLE = b"\xff"  # opens the bits of a table; those of a ladder open with its few decimals


@dataclass
class ComplexCodec(Codec):
    model: Model
    topology: bool = True  # without it each row is read alone, which shows what the structure is worth

    source, model_kind = COMPLEX, "complex"

    @classmethod
    def build(cls, model: Model) -> Self:
        return cls(model)

    def least_symbols(self, payload: Complex, link_estimate: LinkEstimate, feedback: bool) -> int:
        bits = link_estimate.symbols_for(_LADDER_BYTES + len(structure.encode(payload.skeleton.facets)))
        spare = _PARITY_SPARE if feedback and not link_estimate.fading else _MARGIN_SPARE
        return math.ceil(spare * bits) + _AMPLE_ROW * len(payload.skeleton) + _SPARE_SYMBOLS

    def encoder(self, payload: Complex) -> "ComplexEncoder":
        return ComplexEncoder(payload)

    def decoder(self, bits: bytes, *counts: int) -> "ComplexDecoder | TableDecoder":
        decoder: ComplexDecoder | TableDecoder
        if bits.startswith(_TABLE):
            terms = Terms(*structure.decode(bits.removeprefix(_TABLE), with_values=True))
            decoder = TableDecoder(Skeleton(terms.groups), terms)
        else:
            ladder, rest = Ladder.unpack(bits)
            decoder = ComplexDecoder(self, Skeleton(structure.decode(rest)[0]), ladder)
        if decoder.skeleton.counts != counts:
            raise ValueError("the bits received are not the complex that was set up")
        return decoder


class ComplexEncoder(Encoder):
    def __init__(self, payload: Complex) -> None:
        self._values, self._structure = payload.values, structure.encode(payload.skeleton.facets)
        table = _TABLE + structure.encode(terms.groups, terms.values) if (terms := payload.terms) else b""
        self._table = table if len(table) <= payload.info.longest_message else b""

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        # The link halves a margin that does not fit, so the table is kept if it fits with half.
        needed = replace(link_estimate, margin_db=link_estimate.margin_db / 2).symbols_for(len(self._table))
        if self._table and needed + goal.feedback * link_estimate.spare(needed) <= goal.symbols:
            return EncodingPlan(self._table)
        count, size = len(self._values), _LADDER_BYTES + len(self._structure)
        least = replace(link_estimate, margin_db=0).symbols_for(size) + _LEAST_ROW * count
        if goal.symbols < least:
            advice = f"raise the ratio {1.1 * least / goal.symbols + 0.05:.1f} times"
            if 1.1 * least > min(limits.MAX_COMPLEX_USES, limits.MAX_USES_PER_SIMPLEX * count):
                advice = "no ratio within the limits is enough, so it needs a better channel"
            raise TooSmallBudget(
                f"the budget leaves {goal.symbols:,} symbols, but at {link_estimate.snr_db:.3g} dB "
                f"the structure and the rows need {least:,}: {advice}"
            )
        analog = max(1, goal.symbols - link_estimate.symbols_for(size))
        self._ladder = Ladder.suited(self._values, link_estimate.analog_snr, analog / count)
        return EncodingPlan(self._ladder.pack() + self._structure, analog)

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        return self._ladder.rows(self._values, count)


@dataclass(frozen=True)
class TableDecoder:
    skeleton: Skeleton
    terms: Terms

    def decode(self, segments: Sequence[Segment]) -> Recovery:
        certain = np.ones(len(self.skeleton), np.float32)
        return Recovery(Complex(self.skeleton, self.terms.sums(self.skeleton)), certain, 1 - certain)


@dataclass(frozen=True)
class ComplexDecoder:
    codec: ComplexCodec
    skeleton: Skeleton
    ladder: Ladder

    def decode(self, segments: Sequence[Segment]) -> Recovery:
        guesser = guesser_of(self.skeleton, self.ladder, segments)
        alone = guesser.readings
        levels, confidence, suspicion = alone.own, alone.own_belief, alone.suspicion
        if self.codec.topology:
            belief, suspicion = repair(
                guesser, lambda features, _: self.codec.model.run(GRAPH, features, *self.skeleton.links)
            )
            levels, confidence = belief.levels, belief.confidence
        values = np.minimum(self.ladder.values[levels], limits.VALUE_RANGE[1])
        values[values < limits.VALUE_RANGE[0]] = 0
        return Recovery(Complex(self.skeleton, values), confidence, suspicion)


def guesser_of(skeleton: Skeleton, ladder: Ladder, segments: Sequence[Segment]) -> Guesser:
    """Sum all that was heard of each row. A symbol of exactly 0 is a missing one."""
    count = len(skeleton)
    heard, snr = fold(np.zeros(1, np.complex64), count), fold(np.zeros(1, np.float32), count)
    for segment in segments:
        heard += fold(segment.symbols * segment.snr, count)
        snr += fold(segment.snr * (segment.symbols != 0), count)
    return Guesser(skeleton, ladder, heard, snr)
