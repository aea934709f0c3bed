"""Figures 9, 10 and 12 to 15: each system, trained for the same time, against SNR and ratio."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from topolink.settings import split_options
from topolink_evaluation.link import tables
from topolink_evaluation.link.arm import Arm, Row
from topolink_evaluation.link.pictures import Picture
from topolink_evaluation.link.trial import run_arm
from topolink_trainer.paper.export import SNRS_DB, open_run
from topolink_trainer.paper.run import Recipe, train_run
from topolink_trainer.paper.systems import FULL, SYSTEMS, Design

RATIO_SNRS_DB = {"awgn": 10.0, "rayleigh": 3.0, "rayleigh-levelled": 3.0}  # as in the paper's figures
CHANNELS = tuple(RATIO_SNRS_DB)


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
            snr_db=snr_db, codec="paper", ratio=design.preset.ratio, channel=channel, rounds=copies
        )
        rows = run_arm(Arm(settings, snr_db), pictures, model)
        conditions = {"channel": channel, "snr_db": snr_db, "transmissions": copies, "training_steps": steps}
        yield about | conditions | tables.means(rows)
