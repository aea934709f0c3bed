"""`topolink.evaluate`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from topolink.files import make_folder
from topolink.settings import PICTURE
from topolink.signatures import with_link_options
from topolink.sources.images import ImageLike
from topolink_evaluation import figures

from . import perceptual, pictures, published, similarity  # noqa: F401  (a missing extra is named first)
from .run import run_trials
from .studies import AIR, Grid, arms_of
from .table import Table
from .trial import Trial

if TYPE_CHECKING:
    from topolink_evaluation.air.study import AirTable


@with_link_options(PICTURE, without=["seed"], unset=True)
def evaluate(
    images: str | os.PathLike[str] | Iterable[ImageLike],
    *,
    study: str = "sweep",
    kind: str | Sequence[str] | None = None,
    judge: str | Sequence[str] | None = None,
    model: Any = None,
    seeds: int | None = None,
    lpips: bool = False,
    out: str | os.PathLike[str] | None = None,
    save_pictures: bool = False,
    plot_formats: Sequence[str] = ("png",),
    first: int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> "Table | AirTable":
    """Send every image under every condition, through the real link. See docs/evaluation.md.

    Args:
        images: A folder, CIFAR-10, a glob of sheets of 32x32 tiles, or a list of what `topolink.send` takes.
        study: "sweep", "ablation", "detectors", "features" or "air".
        kind: "photo", or pictures made of each image: "small", "dark", "flat", "jpeg", "text",
            "sparse-text", "line-art", "stars", "specks".
        judge: For the features study: "topology", "largest-error" or "psnr-oracle".
        model: A model folder, or a list of them.
        seeds: Transfers of each image; by default 1, or 5 for detectors.
        lpips: Measure LPIPS too. It downloads VGG16 once.
        out: A folder for the tables, the plots and the journal; by default nothing is written.
        save_pictures: Keep each reconstruction in `out`.
        plot_formats: Of "png", "pdf" and "svg".
        first: Only so many of the images.
        jobs: Processes. Parts that are given as objects run in this one.
        **options: Those of `topolink.send`, each as one value or as a list. All lists are crossed.

    Returns:
        A list with a dict for each condition, which `pandas.DataFrame` takes.
    """
    if seeds is not None and seeds < 1:
        raise ValueError(f"seeds must be at least 1, got {seeds}")
    options |= {"kind": kind, "judge": judge, "model": model}
    lists = {name: _listed(value) for name, value in options.items()}
    folder = None if out is None else Path(out)
    if study == AIR:
        from topolink_evaluation.air import study as air

        lists |= {"lpips": [lpips], "save_pictures": [save_pictures], "jobs": _listed(jobs)}
        return air.evaluate(pictures.survey(images)[:first], lists, seeds or 1, folder)
    arms = arms_of(study, Grid(lists, seeds))
    for name in plot_formats:
        figures.check_format(name)
    if save_pictures and not folder:
        raise ValueError("save_pictures needs a folder: give out")
    if (
        folder
        and isinstance(images, str | os.PathLike)
        and folder.resolve().is_relative_to(Path(images).resolve())
    ):
        raise ValueError(f"the plots in {folder} would join the images of {images}: choose another --out")
    found = pictures.survey(images)[:first]
    if lpips:
        perceptual.network()
    if folder:
        make_folder(folder)
    keep = folder / "pictures" if folder and save_pictures else None
    trials = [
        Trial(arm, each, repeat, lpips, keep) for arm in arms for each in found for repeat in range(arm.seeds)
    ]
    rows = run_trials(trials, study, folder, jobs)
    table = Table(rows, list(arms[0].columns()), published.curves(pictures.fingerprint(found)))
    if folder:
        table.write(folder / study, plot_formats)
    return table


def _listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [] if value is None else list(value) if isinstance(value, list | tuple | range) else [value]
