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
from .settings import COMPLEX, COMPLEX_CODEC, Weather, split_options
from .signatures import with_link_options
from .sources.complexes import tables
from .sources.complexes.cochains import Complex, Recovery
from .sources.complexes.scores import is_right, share


@dataclass(frozen=True)
class ComplexResult:
    sent: Complex = field(repr=False)
    recovery: Recovery | None = field(repr=False)  # None if the structure never arrived
    weather: Weather
    rounds: list[Round] = field(repr=False)
    seconds: float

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
    def right(self) -> np.ndarray:
        return is_right(self.values, self.sent.values)

    def check_structure(self) -> Recovery:
        if not self.recovery or not self.structure_exact:
            raise ValueError("the structure did not arrive, so no value did: raise the ratio or the rounds")
        return self.recovery

    def report(self) -> dict[str, Any]:
        """All but the values, ready for JSON. `right` holds shares of values within 10% of the truth."""
        damage, right, count = self.damage, self.right, len(self.sent.values)
        kinds = {"damaged": damage.any, "received": ~damage.any, "all": np.ones(count, bool)}
        return {
            "simplices": list(self.sent.skeleton.counts),
            "missing": int(damage.missing.sum()),
            "distorted": int(damage.distorted.sum()),
            "structure_exact": self.structure_exact,
            "right": {kind: share(right, among) for kind, among in kinds.items()},
            "channel_uses": self.channel_uses,
            "ratio": self.channel_uses / count,
            "rounds": [asdict(each) for each in self.rounds],
            "seed": self.seed,
            "seconds": self.seconds,
        }


@with_link_options(COMPLEX)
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
    settings, weather = split_options(codec=COMPLEX_CODEC, **options)
    if via is not None and (model is not None or not topology):
        raise ValueError("the services hold their own model: via goes with neither model nor topology=False")
    if not isinstance(table, Complex):
        table = Complex.of(tables.load(table) if isinstance(table, str | os.PathLike) else table)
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
    return ComplexResult(table, recovery, weather, record, time.perf_counter() - started)
