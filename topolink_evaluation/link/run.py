"""Running trials to their end, in this process or in several."""

import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from topolink import progress

from .journal import Journal
from .trial import Row, Trial, batches, run_batch

_MOST_JOBS, _TRIALS_PER_JOB = 8, 200  # by default: each process holds its own pictures, and is slow to start


def run_trials(trials: Sequence[Trial], title: str, out: Path | None, jobs: int | None) -> list[Row]:
    """A row for each trial. Those in the journal of `out` are not run again."""
    journal = Journal(out / "journal.jsonl") if out else None
    rows = [journal.get(trial) if journal else None for trial in trials]
    waiting = [place for place, row in enumerate(rows) if row is None]
    if any(trial.arm.holds_objects for trial in trials):  # which another process could not import
        jobs = 1
    jobs = jobs or min(os.cpu_count() or 1, _MOST_JOBS, 1 + len(waiting) // _TRIALS_PER_JOB)
    results = zip(waiting, _run_all([trials[place] for place in waiting], jobs), strict=True)
    with progress.shown():
        for place, row in progress.track(results, title, len(trials), len(trials) - len(waiting)):
            rows[place] = row
            if journal:
                journal.add(trials[place], row)
    return [_conditions(trial) | (row or {}) for trial, row in zip(trials, rows, strict=True)]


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
    before = dict(os.environ)
    os.environ["OMP_NUM_THREADS"] = "1"  # workers read it as they load their libraries
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield from chain.from_iterable(pool.map(run_batch, batches(trials)))
    finally:
        pool.shutdown(cancel_futures=True)
        del os.environ["OMP_NUM_THREADS"]
        os.environ.update(before)
