"""A channel as a user writes it, like `clip(1.5)+rician(k_db=6)`, and the stages that this stands for."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from topolink import parts
from topolink.messages import ChannelState
from topolink.radio.profile import SHORTEST_ESTIMATED_SLOT, ChannelProfile
from topolink.settings import DEFAULT_SLOT, OFDM, Settings, Weather

from . import complex_gaussian
from .base import PROPAGATION, Impairment

_TERM = re.compile(r"([\w.:-]+)(?:\(([^()]*)\))?(?:\s*\+\s*|\s+|$)")  # a URL turns + into a space
_MOST_STAGES = 8


@dataclass(frozen=True)
class ChannelModel:
    """The stages of one transfer's channel, in the order in which they act."""

    stages: list[Callable[[np.ndarray, np.random.Generator], Any]]
    built_in: bool

    @classmethod
    def of(cls, choice: Any, importing: bool = True) -> "ChannelModel":
        """From a chain in words, or one part. A class is built anew; anything else is used as it is."""
        terms = list(_terms(choice)) if isinstance(choice, str) else [(choice, "")]
        stages = [_stage(part, arguments, importing) for part, arguments in terms]
        stages.sort(key=lambda stage: getattr(stage, "place", PROPAGATION))
        return cls(stages, all(part in parts.CHANNELS.built_in for part, _ in terms))

    @property
    def adds_noise(self) -> bool:
        return any(getattr(stage, "adds_noise", True) for stage in self.stages)

    def profile(self, settings: Settings) -> ChannelProfile:
        """What the ends must assume, from what the stages declare."""
        spans = [int(span) for stage in self.stages if (span := getattr(stage, "coherence", None))]
        if settings.perfect_csi and (self.adds_noise or len(spans) > 1):
            raise ValueError(
                "perfect_csi needs a channel whose noise the link adds, and which fades only once"
            )
        slot = settings.slot or max(min(spans, default=DEFAULT_SLOT), SHORTEST_ESTIMATED_SLOT)
        if settings.waveform != OFDM and any(
            getattr(stage, "needs_waveform", False) for stage in self.stages
        ):
            raise ValueError(
                f"the channel {parts.name_of(settings.channel)} acts on samples: it needs the waveform ofdm"
            )
        return ChannelProfile.of(settings, bool(spans), slot, not self.adds_noise)


class Chain:
    """A channel model at work: it passes bursts through the stages, and adds the noise unless they do."""

    def __init__(self, model: ChannelModel, slot: int, weather: Weather, occupancy: float = 1) -> None:
        """The SNR holds in the share `occupancy` of the band, which the signal fills."""
        self._model, self._noise_power = model, 10 ** (-weather.snr_db / 10) / occupancy
        self._noise_rng, *self._rngs = np.random.default_rng(weather.seed).spawn(1 + len(model.stages))
        if model.adds_noise:  # so that a function that adds AWGN draws the noise of `awgn`
            self._rngs[-1] = self._noise_rng
        for stage in model.stages:
            if isinstance(stage, Impairment):
                stage.slot = slot

    def __call__(self, sent: np.ndarray) -> np.ndarray:
        symbols = sent if self._model.built_in else sent.copy()  # a user's stage may work in place
        for stage, rng in zip(self._model.stages, self._rngs, strict=True):
            symbols = np.ascontiguousarray(stage(symbols, rng), np.complex64)
            if symbols.shape != sent.shape or not np.isfinite(symbols).all():
                raise ValueError(
                    f"the channel {parts.name_of(stage)} must return {len(sent):,} finite symbols, "
                    f"as many as it was given; it returned the shape {symbols.shape}"
                )
        if self._model.adds_noise:
            return symbols
        return symbols + complex_gaussian(len(symbols), self._noise_power, self._noise_rng)

    def state(self) -> ChannelState:
        """Perfect CSI for the last burst."""
        known = (getattr(stage, "gains", None) for stage in self._model.stages)
        return ChannelState(
            next((each for each in known if each is not None), np.ones(1, np.complex64)), self._noise_power
        )


def _terms(chain: str) -> Iterator[tuple[str, str]]:
    rest = chain.strip()
    for _ in range(_MOST_STAGES):
        if not (term := _TERM.match(rest)):
            break
        yield term[1], term[2] or ""
        if not (rest := rest[term.end() :]):
            return
    raise ValueError(f"a channel is up to {_MOST_STAGES} names, like clip(1.5)+rician(k_db=6), got {chain!r}")


def _stage(choice: Any, arguments: str, importing: bool) -> Any:
    part, name = parts.CHANNELS.find(choice, importing), parts.name_of(choice)
    if not callable(part):
        raise ValueError(f"the channel {name} is not a function of (symbols, rng)")
    try:
        pairs = [each.rpartition("=") for each in arguments.split(",") if each.strip()]
        values = [float(value) for key, _, value in pairs if not key]
        keywords = {key.strip(): float(value) for key, _, value in pairs if key}
        if isinstance(part, type):
            return part(*values, **keywords)
        inspect.signature(part).bind(None, None, *values, **keywords)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the channel {name}({arguments}) is not usable: {error}") from None
    return _WithArguments(part, values, keywords) if pairs else part


@dataclass(frozen=True)
class _WithArguments:
    function: Callable[..., Any]
    values: list[float]
    keywords: dict[str, float]

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> Any:
        return self.function(symbols, rng, *self.values, **self.keywords)
