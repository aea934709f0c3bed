"""`topolink complex evaluate`."""

from collections.abc import Sequence
from pathlib import Path

from topolink import models
from topolink.files import make_folder
from topolink.progress import track
from topolink_trainer.simplicial.dataset import Split

from . import plots, report
from .grid import HEADLINE, Cell
from .trials import Trials


def evaluate(
    split: Split, cells: Sequence[Cell], stem: Path, seeds: int, walks: int, rounds: int, model: Path | None
) -> str:
    """Write STEM.json as the rows come, then plots beside it. Returns the headline table."""
    about = {"model": models.load(model, "complex").name, "seeds": seeds, "walks": walks, "rounds": rounds}
    make_folder(stem.parent)
    rows = []
    for seed in range(seeds):
        trials = Trials(split, seed, walks, rounds, model)
        for cell in track(cells, f"seed {seed + 1} of {seeds}", len(cells)):
            rows.append(trials.run(cell))
            report.save(Path(f"{stem}.json"), about, rows)

    if any((cell.snr_db, cell.kind, cell.share) not in HEADLINE for cell in cells):
        for measure in ("damaged", "received"):
            plots.grid(rows, measure, Path(f"{stem}-{measure}.png"))
        if report.select(rows, method="sae"):
            plots.structure(rows, Path(f"{stem}-structure.png"))
    if any(cell.trains for cell in cells):
        plots.learning(rows, Path(f"{stem}-learning.png"))
    return report.headline_table(rows)
