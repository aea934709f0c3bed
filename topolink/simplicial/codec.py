"""A complex behind the link's codec interface: its structure as bits, then a row of symbols per simplex."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from topolink import limits
from topolink.codecs.base import Draft, Goal, Stretch
from topolink.models import Model
from topolink.radio.outlook import Outlook
from topolink.radio.pilots import Layout
from topolink.settings import DEFAULT_USES_PER_SIMPLEX, Settings

from . import structure
from .cochains import Complex, Recovery
from .guesses import Guesser
from .repair import GRAPH, repair
from .rows import Ladder, fold
from .skeleton import Skeleton

_LEAST_ROW, _AMPLE_ROW = 2, 3  # symbols: one cannot tell the levels apart
_LADDER_BYTES = len(Ladder(0, 0, 0).pack())


class TooSmallBudget(ValueError):
    pass


def with_ratio(settings: Settings, skeleton: Skeleton) -> Settings:
    """Fill in the default ratio, raised if the structure would leave too little of it for the rows."""
    if settings.ratio is not None:
        return settings
    outlook = Outlook(settings.expected_snr_db, settings.fading, slot=settings.slot)
    bits = outlook.symbols_for(_LADDER_BYTES + len(structure.encode(skeleton)))
    spare = 1.5 if settings.rounds > 1 and not settings.fading else 4  # for parity, or for a margin
    data = math.ceil(spare * bits) + _AMPLE_ROW * len(skeleton) + 100
    copies = 1 if settings.harq == "incremental" else min(settings.rounds, 3)
    needed = copies * math.ceil(Layout.suited(settings, data).length(data) / len(skeleton))
    return replace(settings, ratio=min(max(DEFAULT_USES_PER_SIMPLEX, needed), limits.MAX_USES_PER_SIMPLEX))


@dataclass
class ComplexCodec:
    model: Model
    topology: bool = True  # without it each row is read alone, which shows what the structure is worth
    exact = False

    def encoder(self, payload: Complex) -> "ComplexEncoder":
        return ComplexEncoder(payload)

    def decoder(self, bits: bytes, *counts: int) -> "ComplexDecoder":
        ladder, rest = Ladder.unpack(bits)
        skeleton = structure.decode(rest)
        if skeleton.counts != counts:
            raise ValueError("the bits received are not the complex that was set up")
        return ComplexDecoder(self, skeleton, ladder)


class ComplexEncoder:
    def __init__(self, payload: Complex) -> None:
        self._values, self._structure = payload.values, structure.encode(payload.skeleton)

    def plan(self, outlook: Outlook, goal: Goal) -> Draft:
        count, size = len(self._values), _LADDER_BYTES + len(self._structure)
        least = replace(outlook, margin_db=0).symbols_for(size) + _LEAST_ROW * count
        if goal.symbols < least:
            advice = f"raise the ratio {1.1 * least / goal.symbols + 0.05:.1f} times"
            if 1.1 * least > min(limits.MAX_COMPLEX_USES, limits.MAX_USES_PER_SIMPLEX * count):
                advice = "no ratio within the limits is enough, so it needs a better channel"
            raise TooSmallBudget(
                f"the budget leaves {goal.symbols:,} symbols, but at {outlook.snr_db:.3g} dB the structure "
                f"and the rows need {least:,}: {advice}"
            )
        analog = max(1, goal.symbols - outlook.symbols_for(size))
        self._ladder = Ladder.suited(self._values, outlook.analog_snr, analog / count)
        return Draft(self._ladder.pack() + self._structure, analog)

    def forecast_db(self) -> float:
        raise ValueError("a complex has no PSNR")

    def symbols_for(self, psnr_db: float, outlook: Outlook, most: int) -> int:
        raise ValueError("a complex has no PSNR")

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        return self._ladder.rows(self._values, count)


@dataclass(frozen=True)
class ComplexDecoder:
    codec: ComplexCodec
    skeleton: Skeleton
    ladder: Ladder

    def decode(self, stretches: Sequence[Stretch]) -> Recovery:
        guesser = guesser_of(self.skeleton, self.ladder, stretches)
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


def guesser_of(skeleton: Skeleton, ladder: Ladder, stretches: Sequence[Stretch]) -> Guesser:
    """Sum all that was heard of each row. A symbol of exactly 0 is a missing one."""
    count = len(skeleton)
    heard, snr = fold(np.zeros(1, np.complex64), count), fold(np.zeros(1, np.float32), count)
    for stretch in stretches:
        heard += fold(stretch.symbols * stretch.snr, count)
        snr += fold(stretch.snr * (stretch.symbols != 0), count)
    return Guesser(skeleton, ladder, heard, snr)
