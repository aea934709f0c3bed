"""`topolink.send_complex`."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from topolink import link, models
from topolink.harq.kit import Kit
from topolink.messages import Round, Setup
from topolink.settings import COMPLEX_CODEC, DEFAULT_SNR_DB, Weather, split_options

from . import tables
from .cochains import Complex, Recovery
from .codec import ComplexCodec, with_ratio
from .damage import Damage
from .scores import is_right, share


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


def send_complex(
    table: Complex | str | os.PathLike[str] | Iterable[tuple[Iterable[str], float]],
    *,
    missing: float = 0,
    distorted: float = 0,
    snr_db: float = DEFAULT_SNR_DB,
    channel: str = "awgn",
    ratio: float | str | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    via: str | None = None,
    expected_snr_db: float | None = None,
    slot: int | None = None,
    perfect_csi: bool = False,
    harq: str = "incremental",
    model: str | os.PathLike[str] | None = None,
    topology: bool = True,
    on_round: Callable[[Round], object] | None = None,
) -> ComplexResult:
    """Send a complex over the emulated channel. Each option is that of `topolink complex send`.

    Args:
        table: A CSV file's path, pairs of a group's members and its value, or a complex.
        missing: The share of rows that the channel removes.
        distorted: The share of rows that it swaps for random numbers.
        topology: False reads each row alone, as a baseline.
        on_round: Called with each round's record as it ends.

    Raises:
        ValueError: An option or the table is not usable.
        OSError: A file cannot be read, or a service cannot be reached (`ConnectionError`).
    """
    settings, weather = split_options(
        snr_db,
        seed,
        missing,
        distorted,
        codec=COMPLEX_CODEC,
        channel=channel,
        ratio=ratio,
        rounds=rounds,
        expected_snr_db=expected_snr_db,
        slot=slot,
        perfect_csi=perfect_csi,
        harq=harq,
    )
    if via is not None and (model is not None or not topology):
        raise ValueError("the services hold their own model: via goes with neither model nor topology=False")
    if not isinstance(table, Complex):
        table = Complex.of(tables.load(table) if isinstance(table, str | os.PathLike) else table)
    started = time.perf_counter()
    if via is not None:
        from topolink.rpc import client

        recovery, record = client.transfer_complex(via, table, settings, weather, on_round)
    else:
        setup = Setup("", "", 0, 0, with_ratio(settings, table.skeleton), simplices=table.skeleton.counts)
        kit = Kit.of(settings, weights := models.load(model, "complex"))
        if not topology:
            kit = Kit(ComplexCodec(weights, topology), None)
        receiver, record = link.run(setup, weather, kit, table, on_round)
        recovery = receiver.decoded()
    return ComplexResult(table, recovery, weather, record, time.perf_counter() - started)
