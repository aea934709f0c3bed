"""Which arms each study has."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from topolink import models, parts
from topolink.components import Components, detectors_for
from topolink.settings import DEFAULT_TARGET_PSNR, OFF, Settings, split_options

from .arm import DEFAULT, JUDGES, TOPOLOGY, Arm
from .pictures import KINDS

USUAL_SNR_DB, USUAL_RATIO = 10.0, "1/16"
_SNRS_DB = (1.0, 4.0, 7.0, 10.0, 13.0, 20.0)
_RATIOS = ("1/48", "1/24", "1/16", "1/12", "1/8")
_TARGETS_DB = (28.0, 32.0, 36.0)
_SNR_SPREAD_DB = 6.0
_OF_A_TARGET = ("target_psnr", "detector", "keep_features", "judge")
_ANY_PICTURE = np.zeros((1, 1, 3), np.uint8)


@dataclass(frozen=True)
class Grid:
    """What the user varies: the options of `send`, `kind`, `judge` and `model`. A study fills the rest."""

    lists: Mapping[str, Sequence[Any]]
    seeds: int | None = None

    def __getitem__(self, name: str) -> Sequence[Any]:
        return self.lists.get(name, ())

    def with_defaults(self, **lists: Sequence[Any]) -> "Grid":
        return replace(self, lists={**self.lists, **{name: self[name] or lists[name] for name in lists}})

    def systems(self, *usual: str) -> list[tuple[Any, Any, Components]]:
        """Each codec with each model of its kind, or else with the shipped one; and what that builds."""
        found, folders = [], {folder: models.load(folder).kind for folder in self["model"]}
        for codec in self["codec"] or usual:
            kind = getattr(parts.CODECS.find(codec), "model_kind", None)
            for folder in [folder for folder in folders if folders[folder] == kind] or [None]:
                found.append(
                    (codec, folder, Arm(Settings(codec=codec), 0, model=folder).components(_ANY_PICTURE))
                )
        for folder in folders.keys() - {folder for _, folder, _ in found}:
            raise ValueError(f"the model in {folder} is for none of the codecs chosen")
        return found

    def arms(self, codec: Any, folder: Any, seeds: int, **fixed: Any) -> Iterator[Arm]:
        """One for each combination of the lists that are not `fixed`."""
        names = [
            name for name in self.lists if self[name] and name not in ("codec", "model", "judge", *fixed)
        ]
        for values in product(*(self[name] for name in names)):
            options = dict(zip(names, values, strict=True)) | fixed
            if (kind := options.pop("kind", "photo")) not in KINDS:
                raise ValueError(f"kind must be one of {', '.join(KINDS)}, got {kind!r}")
            if options.get("keep_features") == DEFAULT:
                del options["keep_features"]
            settings, weather = split_options(codec=codec, **options)
            arm = Arm(settings, float(weather.snr_db), kind=kind, seeds=self.seeds or seeds, model=folder)
            built = arm.components(_ANY_PICTURE)
            built.channel().profile(settings)  # a bad channel is named before any work
            name = built.model.name if built.codec.model_kind else ""
            filled = replace(built.settings, keep_features=settings.keep_features)
            yield replace(arm, settings=filled, model_name=name, own_parts=built.has_own_parts())

    def refuse(self, study: str, *names: str) -> None:
        for name in names:
            if self[name]:
                raise ValueError(f"the {study} study has no use for --{name.replace('_', '-')}")


def sweep(grid: Grid) -> Iterator[Arm]:
    """Quality at fixed ratios. By default one curve against SNR and one against ratio, for two codecs.

    A fixed code has its own ratio, which is then the default for the other codecs too.
    """
    grid.refuse("sweep", *_OF_A_TARGET)
    systems = grid.systems("default", "digital")
    own_ratios: list[Any] = [built.codec.ratio for *_, built in systems if built.codec.ratio]
    points = list(product(grid["snr_db"] or [USUAL_SNR_DB], grid["ratio"] or own_ratios or [USUAL_RATIO]))
    if not grid["snr_db"] and not grid["ratio"]:
        points = list(product(_SNRS_DB, own_ratios or [USUAL_RATIO]))
        points += product([USUAL_SNR_DB], own_ratios or _RATIOS)
    for (codec, folder, built), (snr_db, ratio) in product(systems, points):
        yield from grid.arms(
            codec, folder, 1, snr_db=snr_db, ratio=built.codec.ratio or ratio, keep_features=OFF
        )


def ablation(grid: Grid) -> Iterator[Arm]:
    """The default codec with and without its base layer, and each of its networks."""
    grid.refuse("ablation", *_OF_A_TARGET, "codec")
    for arm in sweep(grid.with_defaults(codec=("default", "analog"), snr_db=[USUAL_SNR_DB])):
        yield from (replace(arm, without=without) for without in ("", "encoder", "decoder", "both"))
        codec: Any = arm.components(_ANY_PICTURE).codec
        if codec.hybrid and codec.predictor_network:  # it predicts from the base layer
            yield replace(arm, without="predictor")


def detectors(grid: Grid) -> Iterator[Arm]:
    """Each detector under incremental HARQ, and each policy under the default detector."""
    grid.refuse("detectors", "ratio", "judge")
    grid = grid.with_defaults(channel=("awgn", "rayleigh"), target_psnr=_TARGETS_DB, keep_features=[OFF])
    policies = parts.POLICIES.built_in
    for codec, folder, built in grid.systems("default"):
        own = list(detectors_for(built.codec))
        pairs = list(product(grid["detector"] or own[:1], grid["harq"] or policies[:1]))
        if not grid["detector"] and not grid["harq"]:
            pairs = [*product(own, policies[:1]), *product(own[:1], () if built.codec.ratio else policies)]
        for detector, harq in pairs:
            for arm in grid.arms(codec, folder, 5, detector=detector, harq=harq):
                channel = arm.components(_ANY_PICTURE).channel()
                steady = not channel.adds_noise and not channel.profile(arm.settings).fading
                yield replace(arm, snr_spread_db=_SNR_SPREAD_DB * steady)


def features(grid: Grid) -> Iterator[Arm]:
    """A PSNR target alone, and then with each limit on the feature distance under each judge."""
    grid.refuse("features", "ratio")
    grid = grid.with_defaults(target_psnr=[DEFAULT_TARGET_PSNR], judge=[TOPOLOGY])
    if unknown := [judge for judge in grid["judge"] if judge not in JUDGES]:
        raise ValueError(f"judge must be one of {', '.join(JUDGES)}, got {unknown[0]!r}")
    limits = [limit for limit in grid["keep_features"] if limit != OFF] or [DEFAULT]
    for codec, folder, _ in grid.systems("default"):
        yield from grid.arms(codec, folder, 1, keep_features=OFF)
        for limit, judge in product(limits, grid["judge"]):
            for arm in grid.arms(codec, folder, 1, keep_features=limit):
                if not arm.components(_ANY_PICTURE).features:
                    raise ValueError("this codec and detector have no default limit: give --keep-features")
                yield replace(arm, judge=judge)


AIR = "air"  # a study without a link, and so without arms
STUDIES = {"sweep": sweep, "ablation": ablation, "detectors": detectors, "features": features}


def arms_of(study: str, grid: Grid) -> list[Arm]:
    if study not in STUDIES:
        raise ValueError(f"study must be one of {', '.join([*STUDIES, AIR])}, got {study!r}")
    for kind in parts.REGISTRIES:
        named: dict[str, Any] = {}
        for part in grid[kind]:
            if named.setdefault(name := parts.name_of(part), part) != part:
                raise ValueError(f"two of the {kind}s are called {name}: give each a `name` of its own")
    return list({json.dumps(arm.columns()): arm for arm in STUDIES[study](grid)}.values())
