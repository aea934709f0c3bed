"""Batches of episodes. Planning is slow beside a GPU, so processes plan ahead and batches are used again."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils import data

from topolink.codecs.default.plan import Planner
from topolink_trainer import distributed
from topolink_trainer.data import Pictures

from .episodes import Conditions, Episode, stage

_SIDE = 240
_THUMBNAIL_SHARE, _THUMBNAILS_PER_MESSAGE = 0.15, 16
_SPARE_CORES = 2  # for the steps themselves
_KEPT = 24  # batches that may be used again


@dataclass
class Stager(data.IterableDataset):
    pictures: Pictures
    tables: Mapping[str, np.ndarray]
    messages: int  # in a batch
    channel: str | None
    snr_db: float | None

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.tables)

    def batch(self, rng: np.random.Generator) -> Episode:
        planner, small = self.planner, len(self.pictures.tiles) > 0 and rng.random() < _THUMBNAIL_SHARE

        def message() -> Episode:
            pictures = self.pictures
            images = (
                pictures.thumbnails(rng, _THUMBNAILS_PER_MESSAGE)
                if small
                else pictures.picture(rng, _SIDE, _SIDE)[None]
            )
            return stage(planner, images, Conditions.draw(rng, small).over(self.channel, self.snr_db), rng)

        return Episode.joined([message() for _ in range(self.messages)])

    def __iter__(self) -> Iterator[Episode]:
        rng = np.random.default_rng(torch.initial_seed())
        with threadpool_limits(1):
            while True:
                yield self.batch(rng)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "planner"}


@contextmanager
def planned_ahead(
    stager: Stager, device: torch.device, seed: int
) -> Iterator[Callable[[np.random.Generator], Episode]]:
    """A source of batches on the device: a new one if one is ready, else a recent one."""
    loader = data.DataLoader(
        stager,
        batch_size=None,
        num_workers=max(1, (os.cpu_count() or 1) // distributed.size() - _SPARE_CORES),
        collate_fn=_unchanged,
        prefetch_factor=1,
        generator=torch.Generator().manual_seed(seed),
        in_order=False,
    )
    batches, fresh, done = iter(loader), queue.Queue[Episode](2), threading.Event()
    kept = deque([next(batches).to(device)], _KEPT)

    def fetch() -> None:
        while not done.is_set():
            fresh.put(next(batches).to(device))

    def draw(rng: np.random.Generator) -> Episode:
        if fetching.done():
            fetching.result()  # raises what went wrong
        if fresh.empty():
            return kept[rng.integers(len(kept))]
        kept.append(fresh.get())
        return kept[-1]

    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(fetch)
        try:
            yield draw
        finally:
            done.set()
            while not fresh.empty():
                fresh.get()


def _unchanged(batch: Any) -> Any:
    return batch
