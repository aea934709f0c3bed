"""Figures 9, 10 and 12 to 15: each system, trained for the same time, against SNR and ratio."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from evaluation.link import tables
from evaluation.link.pictures import Picture
from evaluation.link.trial import Arm, Row, run_arm
from topolink.settings import CHANNELS, split_options
from trainer.paper.export import SNRS_DB, open_run
from trainer.paper.run import Recipe, train_run
from trainer.paper.systems import FULL, SYSTEMS, Design

RATIO_SNRS_DB = {channel: 10.0 if channel == "awgn" else 3.0 for channel in CHANNELS}


def designs(preset: str, code_widths: Sequence[int]) -> list[Design]:
    """Every system at each C, and those with topology again with all 476 features."""
    usual = Design(preset_name=preset).preset.code_width
    return [
        *(Design(system, preset, width) for width in sorted({usual, *code_widths}) for system in SYSTEMS),
        *(Design(system, preset, usual, 476) for system in ("sc-tda", FULL)),
    ]


def measure(recipe: Recipe, folder: Path, pictures: Sequence[Picture]) -> Iterator[Row]:
    """Train one design, or resume it, and send the pictures through the real link."""
    design = recipe.design
    run = folder / f"{design.system}-{design.preset_name}-c{design.preset.code_width}-f{design.features}"
    steps = train_run(run, recipe).step
    model, points = open_run(run), set(RATIO_SNRS_DB.items())
    if design.preset == Design(preset_name=design.preset_name).preset:
        points |= set(product(CHANNELS, SNRS_DB))
    about = {"system": design.system, "features": design.features, "ratio": design.preset.ratio}
    for (channel, snr_db), copies in product(sorted(points), sorted({1, design.copies})):
        settings, _ = split_options(
            snr_db, codec="paper", ratio=design.preset.ratio, channel=channel, rounds=copies
        )
        rows = run_arm(Arm(settings, snr_db), pictures, model)
        conditions = {"channel": channel, "snr_db": snr_db, "transmissions": copies, "training_steps": steps}
        yield about | conditions | tables.means(rows)
