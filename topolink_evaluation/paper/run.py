"""`topolink paper reproduce`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rich

from topolink import models, tda
from topolink.codecs.paper.tiles import thumbnails
from topolink_evaluation.link import pictures, tables
from topolink_evaluation.link.arm import Row
from topolink_trainer.paper.data import Crops
from topolink_trainer.paper.export import open_run
from topolink_trainer.paper.run import Recipe
from topolink_trainer.paper.systems import Design

from . import arms, decisions, plots


def figures(recipes: Sequence[Recipe], tests: Sequence[pictures.Picture], out: Path) -> None:
    """Train and measure each arm. The table is written again after each."""
    rows: list[Row] = []
    usual = Design(preset_name=recipes[-1].design.preset_name).preset
    for design in {recipe.design.preset: recipe.design for recipe in recipes}.values():
        rows += arms.measure_digital(design, tests)
    for number, recipe in enumerate(recipes, 1):
        rich.print(
            f"Arm {number} of {len(recipes)}: {recipe.design.system}, C = {recipe.design.preset.code_width}"
        )
        rows += arms.measure(recipe, out, tests)
        tables.write_csv(out / "arms.csv", rows)
    for across, name in {"snr_db": "snr", "ratio": "ratio", "ratio_used": "counted"}.items():
        plots.curves(rows, usual.ratio, across, out / f"against-{name}.png")
    crops = Crops.of(recipes[-1].data, usual.crop)
    plots.correlations(
        tda.features(thumbnails(crops.batch(np.random.default_rng(0), 500))), out / "correlations.png"
    )


def trained(recipe: Recipe, out: Path) -> models.Model:
    """An arm that `figures` has trained."""
    return open_run(arms.folder_of(recipe, out))


def detector_tables(model: models.Model, tests: Sequence[pictures.Picture], first: int, out: Path) -> None:
    tables.write_csv(out / "table-1.csv", list(decisions.table_one(model, tests[:first])))
    tables.write_csv(out / "table-4.csv", list(decisions.table_four(model, tests[:first], tests)))
