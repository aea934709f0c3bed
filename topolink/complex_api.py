"""`topolink.send_complex`."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from . import link, models
from .codecs.simplicial.codec import ComplexCodec
from .components import Components
from .messages import Round
from .radio.channel.damage import Damage
from .settings import COMPLEX, COMPLEX_CODEC, Weather, options_for, split_options
from .signatures import with_options
from .sources.complexes import spelling, tables
from .sources.complexes.cochains import Complex, Recovery
from .sources.complexes.scores import OUTCOMES, is_right, outcomes, share

OPTIONS = [*spelling.OPTIONS, *options_for(COMPLEX)]


@dataclass(frozen=True)
class ComplexResult:
    sent: Complex = field(repr=False)
    recovery: Recovery | None = field(repr=False)  # None if the structure never arrived
    weather: Weather
    rounds: list[Round] = field(repr=False)
    seconds: float
    reading: str | None = None  # how the table was read, if it came from a file

    @property
    def seed(self) -> int:
        return int(self.weather.seed)

    @cached_property
    def damage(self) -> Damage:
        """Known from the seed. The receiver is not told which rows are distorted."""
        return Damage.draw(self.sent.skeleton.counts, self.weather)

    @property
    def channel_uses(self) -> int:
        """Complex symbols of all rounds, as the channel counted them."""
        return sum(each.channel_uses for each in self.rounds)

    @property
    def structure_exact(self) -> bool:
        return self.recovery is not None and self.recovery.complex.skeleton == self.sent.skeleton

    @property
    def values(self) -> np.ndarray:
        """(simplices,) as recovered; NaN without the structure."""
        if self.recovery and self.structure_exact:
            return self.recovery.complex.values
        return np.full(len(self.sent.values), np.nan)

    @property
    def exact(self) -> bool:
        """Every value arrived as it was sent."""
        return np.array_equal(self.values, self.sent.values)

    @property
    def outcomes(self) -> np.ndarray:
        """(simplices,) "exact", "close" (within 10%) or "wrong"."""
        return outcomes(self.values, self.sent.values)

    @property
    def right(self) -> np.ndarray:
        """(simplices,) exact or close."""
        return is_right(self.values, self.sent.values)

    def check_structure(self) -> Recovery:
        if not self.recovery or not self.structure_exact:
            raise ValueError("the structure did not arrive, so no value did: raise the ratio or the rounds")
        return self.recovery

    def summary(self) -> str:
        """What became of the values, in counts."""
        count, damaged, found = len(self.sent.values), self.damage.any, self.outcomes

        def tally(some: np.ndarray) -> str:
            return "{:,} are exact, {:,} close (within 10%) and {:,} wrong".format(*_counts(some).values())

        if not self.structure_exact:
            return "the structure did not arrive, so no value did"
        if self.exact:
            return f"all {count:,} values are exact"
        if damaged.any():
            of_damaged = f"of {damaged.sum():,} damaged values, {tally(found[damaged])}"
            return f"{of_damaged}; of all {count:,}, {tally(found)}"
        advice = ", since the table needs a higher ratio to go exactly" * bool(self.sent.terms)
        return f"of {count:,} values, {tally(found)}{advice}"

    def report(self) -> dict[str, Any]:
        """All but the values, ready for JSON. `right` holds shares of values within 10% of the truth."""
        damage, right, count = self.damage, self.right, len(self.sent.values)
        found = self.outcomes
        kinds = {"damaged": damage.any, "received": ~damage.any, "all": np.ones(count, bool)}
        return {
            "simplices": list(self.sent.skeleton.counts),
            "missing": int(damage.missing.sum()),
            "distorted": int(damage.distorted.sum()),
            "structure_exact": self.structure_exact,
            "exact": self.exact,
            "outcomes": {kind: _counts(found[among]) for kind, among in kinds.items()},
            "right": {kind: share(right, among) for kind, among in kinds.items()},
            "channel_uses": self.channel_uses,
            "ratio": self.channel_uses / count,
            "rounds": [asdict(each) for each in self.rounds],
            "seed": self.seed,
            "seconds": self.seconds,
            "reading": self.reading,
        }


def _counts(found: np.ndarray) -> dict[str, int]:
    return {name: int((found == name).sum()) for name in OUTCOMES}


def for_weather(sent: Complex, weather: Weather) -> Complex:
    """Damage is done to rows, so a study of it sends a row for each value and not the table."""
    return replace(sent, terms=None) if weather.missing or weather.distorted else sent


@with_options(OPTIONS)
def send_complex(
    table: Complex | str | os.PathLike[str] | Iterable[tuple[Iterable[str], float]],
    *,
    via: str | None = None,
    model: str | os.PathLike[str] | None = None,
    topology: bool = True,
    on_round: Callable[[Round], object] | None = None,
    **options: Any,
) -> ComplexResult:
    """Send a complex over the emulated channel.

    Args:
        table: A CSV file's path, pairs of a group's members and its value, or a complex.
        via: A transmitter service's HOST:PORT; by default all runs in this process.
        model: A model folder in place of the shipped one.
        topology: False reads each row alone, as a baseline.
        on_round: Called with each round's record as it ends.
        **options: Those of `topolink complex send`, listed in docs/complexes.md.

    Raises:
        ValueError: An option or the table is not usable.
        OSError: A file cannot be read, or a service cannot be reached (`ConnectionError`).
    """
    spelt, reading = spelling.take(options), None
    settings, weather = split_options(codec=COMPLEX_CODEC, **options)
    if via is not None and (model is not None or not topology):
        raise ValueError("the services hold their own model: via goes with neither model nor topology=False")
    if isinstance(table, str | os.PathLike):
        read = tables.load(table, **spelt)
        table, reading = read.groups, str(read)
    table = for_weather(table if isinstance(table, Complex) else Complex.of(table), weather)
    table = table if topology else replace(table, terms=None)
    started = time.perf_counter()
    if via is not None:
        from .rpc import client

        recovery, record = client.transfer(via, table, settings, weather, on_round)
    else:
        components = Components.of(settings, partial(models.load, model))
        components = replace(components, codec=ComplexCodec(components.model, topology))
        recovery, record = link.transfer(
            table, components, weather, lambda exchange: on_round and on_round(exchange.record)
        )
    return ComplexResult(table, recovery, weather, record, time.perf_counter() - started, reading)
