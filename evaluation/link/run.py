"""Running a study to its end: trials, tables and plots."""

import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from rich.progress import track

from topolink.files import make_folder
from topolink.models import Model

from . import pictures, plots, published, tables
from .journal import Journal
from .studies import STUDIES, Grid
from .trial import Row, Trial, batches, run_batch

_MOST_JOBS, _TRIALS_PER_JOB = 8, 200  # by default: each process holds its own pictures, and is slow to start


def run_study(
    study: str,
    grid: Grid,
    folder: Path,
    out: Path,
    model: Model,
    jobs: int | None = None,
    first: int | None = None,
) -> tuple[list[Row], list[str]]:
    """Write the study's files to `out`. Returns its summary, and the columns that hold its conditions."""
    if study not in STUDIES:
        raise ValueError(f"study must be one of {', '.join(STUDIES)}, got {study!r}")
    arms = list(dict.fromkeys(STUDIES[study](grid)))
    if out.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"the plots in {out} would join the images of {folder}: choose another --out")
    if model.kind != "default" and all(arm.settings.model_kind != model.kind for arm in arms):
        raise ValueError(f"the model in {model.folder} is for none of the codecs chosen")
    found = pictures.survey(folder)[:first]
    make_folder(out)
    journal = Journal(out / "journal.jsonl", model)
    trials = [
        Trial(arm, picture, repeat, model.folder)
        for arm in arms
        for picture in found
        for repeat in range(arm.seeds)
    ]
    waiting = [trial for trial in trials if journal.get(trial) is None]
    done = len(trials) - len(waiting)
    jobs = jobs or min(os.cpu_count() or 1, _MOST_JOBS, 1 + len(waiting) // _TRIALS_PER_JOB)
    results = zip(waiting, _run_all(waiting, jobs), strict=True)
    for trial, row in track(results, study, total=len(trials), completed=done, refresh_per_second=2):
        journal.add(trial, row)

    rows = [_conditions(trial) | (journal.get(trial) or {}) for trial in trials]
    conditions = list(arms[0].columns())
    names = {arm.settings.codec: journal.model_name(arm.settings.model_kind) for arm in arms}
    summary = [row | {"model": names[row["codec"]]} for row in tables.summarise(rows, conditions)]
    tables.write_csv(out / f"{study}-transfers.csv", rows)
    tables.write_csv(out / f"{study}.csv", summary)
    if study == "detectors":
        conditions = [name for name in conditions if name != "target_psnr"]
        summary = tables.summarise(rows, conditions)
        plots.detectors(summary, conditions, out / "detectors.png")
    else:
        plots.curves(summary, conditions, published.curves(pictures.fingerprint(found)), out / study)
    return summary, conditions


def _conditions(trial: Trial) -> Row:
    weather = trial.weather
    return {
        "image": trial.picture.name,
        "seed": weather.seed,
        "true_snr_db": weather.snr_db,
    } | trial.arm.columns()


def _run_all(trials: Sequence[Trial], jobs: int) -> Iterator[Row]:
    if jobs == 1:
        yield from chain.from_iterable(map(run_batch, batches(trials)))
        return
    os.environ["OMP_NUM_THREADS"] = "1"  # workers read it as they load their libraries
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield from chain.from_iterable(pool.map(run_batch, batches(trials)))
    finally:
        pool.shutdown(cancel_futures=True)
