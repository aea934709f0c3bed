"""Figures 9, 10 and 12 to 15: each system, trained for the same time, against SNR and ratio."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from topolink import models
from topolink.codecs.paper.codec import PaperCodec
from topolink.settings import split_options
from topolink_evaluation.link import tables
from topolink_evaluation.link.arm import Arm, Row
from topolink_evaluation.link.pictures import Picture
from topolink_evaluation.link.trial import run_arm
from topolink_trainer.paper.export import SNRS_DB, open_run
from topolink_trainer.paper.run import Recipe, train_run
from topolink_trainer.paper.systems import FULL, SYSTEMS, Design

from .decisions import usual_target_db

RATIO_SNRS_DB = {"awgn": 10.0, "rayleigh": 3.0, "rayleigh-levelled": 3.0}  # as in the paper's figures
CHANNELS = tuple(RATIO_SNRS_DB)
DIGITAL = "digital"  # AVIF and LDPC, in place of the paper's BPG and LDPC
_DETECTOR = "tda-recovery"


def designs(preset: str, code_widths: Sequence[int]) -> list[Design]:
    """At each C: every system, and those with topology again with all 476 features."""
    systems = [*((system, 28) for system in SYSTEMS), ("sc-tda", 476), (FULL, 476)]
    widths = sorted({Design(preset_name=preset).preset.code_width, *code_widths})
    return [Design(system, preset, width, features) for width in widths for system, features in systems]


def folder_of(recipe: Recipe, out: Path) -> Path:
    design = recipe.design
    name = f"{design.system}-{design.preset_name}-c{design.preset.code_width}-f{design.features}"
    return out / f"{recipe.method}-{recipe.minutes:g}-minutes" / name


def measure(recipe: Recipe, out: Path, pictures: Sequence[Picture]) -> Iterator[Row]:
    """Train one design, or resume it, and send the pictures through the real link."""
    design, run = recipe.design, folder_of(recipe, out)
    steps = train_run(run, recipe).step
    model = open_run(run)
    ways: list[dict[str, Any]] = [{"rounds": copies} for copies in sorted({1, design.copies})]
    if design.system == FULL:
        target_db = usual_target_db(PaperCodec(model))
        ways.append({"rounds": design.copies, "detector": _DETECTOR, "target_psnr": target_db})
    about = {"system": design.system, "features": design.features, "training_steps": steps}
    for way in ways:
        yield from (about | row for row in _sweep(design, pictures, model, codec="paper", **way))


def measure_digital(design: Design, pictures: Sequence[Picture]) -> Iterator[Row]:
    """At a design's ratio and points, without feedback."""
    rows = _sweep(design, pictures, models.load(), codec=DIGITAL, rounds=1)
    return ({"system": DIGITAL, "features": 0, "training_steps": 0} | row for row in rows)


def _sweep(design: Design, pictures: Sequence[Picture], model: models.Model, **options: Any) -> Iterator[Row]:
    """One SNR on each channel; at the preset's own ratio, all of the paper's SNRs."""
    ratio, points = design.preset.ratio, set(RATIO_SNRS_DB.items())
    if design.preset == Design(preset_name=design.preset_name).preset:
        points |= set(product(CHANNELS, SNRS_DB))
    for channel, snr_db in sorted(points):
        settings, _ = split_options(snr_db=snr_db, ratio=ratio, channel=channel, **options)
        about = {"ratio": ratio, "channel": channel, "snr_db": snr_db, "transmissions": settings.rounds}
        about |= {"detector": settings.detector or "", "target_psnr": settings.target_psnr}
        yield about | tables.means([about | row for row in run_arm(Arm(settings, snr_db), pictures, model)])
