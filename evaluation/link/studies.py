"""Which arms each study has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from topolink.settings import HARQ_SCHEMES, Settings, split_options

from .pictures import KINDS
from .trial import Arm

USUAL_SNR_DB, USUAL_RATIO = 10.0, "1/16"
_SNRS_DB = (1.0, 4.0, 7.0, 10.0, 13.0, 20.0)
_RATIOS = ("1/48", "1/24", "1/16", "1/12", "1/8")
_TARGETS_DB = (28.0, 32.0, 36.0)
_SNR_SPREAD_DB = 6.0


@dataclass(frozen=True)
class Grid:
    """What the user asks to vary. Each study has its own choice for what is left empty."""

    snr_db: Sequence[float] = ()
    ratio: Sequence[str] = ()
    target_psnr: Sequence[float] = ()
    channel: Sequence[str] = ()
    codec: Sequence[str] = ()
    detector: Sequence[str] = ()
    harq: Sequence[str] = ()
    kind: Sequence[str] = ()
    seeds: int | None = None
    fixed: dict[str, Any] = field(default_factory=dict)  # further options of `send`, the same in every arm

    def arm(self, snr_db: float, kind: str, seeds: int, **options: Any) -> Arm:
        if kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}, got {kind!r}")
        settings, _ = split_options(snr_db, **options | self.fixed)
        return Arm(settings, snr_db, kind=kind, seeds=self.seeds or seeds)

    def refuse(self, study: str, *names: str) -> None:
        for name in names:
            if getattr(self, name):
                raise ValueError(f"the {study} study has no use for --{name.replace('_', '-')}")


def sweep(grid: Grid) -> list[Arm]:
    """Quality at fixed ratios. By default one curve against SNR and one against ratio, for two codecs."""
    grid.refuse("sweep", "target_psnr", "detector")
    points = list(product(grid.snr_db or [USUAL_SNR_DB], grid.ratio or [USUAL_RATIO]))
    if not grid.snr_db and not grid.ratio:
        points = [*product(_SNRS_DB, [USUAL_RATIO]), *product([USUAL_SNR_DB], _RATIOS)]
    return [
        grid.arm(snr_db, kind, 1, ratio=ratio, channel=channel, codec=codec, harq=harq)
        for codec, channel, harq, kind, (snr_db, ratio) in product(
            grid.codec or ("default", "digital"),
            grid.channel or ["awgn"],
            grid.harq or HARQ_SCHEMES[:1],
            grid.kind or ["photo"],
            points,
        )
    ]


def ablation(grid: Grid) -> list[Arm]:
    """The default codec with and without its skeleton, its encoder network and its decoder network."""
    grid.refuse("ablation", "target_psnr", "detector", "codec")
    arms = sweep(replace(grid, codec=("default", "analog"), snr_db=grid.snr_db or [USUAL_SNR_DB]))
    return [replace(arm, without=without) for arm in arms for without in ("", "encoder", "decoder", "both")]


def detectors(grid: Grid) -> list[Arm]:
    """Each detector under incremental HARQ, and each scheme under the default detector."""
    grid.refuse("detectors", "ratio")

    def pairs(codec: str) -> list[tuple[str, str]]:
        own = Settings(codec=codec).detectors
        if grid.detector or grid.harq:
            return list(product(grid.detector or own[:1], grid.harq or HARQ_SCHEMES[:1]))
        return [*product(own, HARQ_SCHEMES[:1]), *product(own[:1], () if codec == "paper" else HARQ_SCHEMES)]

    arms = [
        grid.arm(
            snr_db, kind, 5, target_psnr=target, channel=channel, codec=codec, detector=detector, harq=harq
        )
        for codec in grid.codec or ["default"]
        for kind, channel, snr_db, (detector, harq), target in product(
            grid.kind or ["photo"],
            grid.channel or ("awgn", "rayleigh"),
            grid.snr_db or [USUAL_SNR_DB],
            pairs(codec),
            grid.target_psnr or _TARGETS_DB,
        )
    ]
    return [replace(arm, snr_spread_db=0.0 if arm.settings.fading else _SNR_SPREAD_DB) for arm in arms]


STUDIES = {"sweep": sweep, "ablation": ablation, "detectors": detectors}
