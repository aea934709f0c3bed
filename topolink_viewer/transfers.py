"""A visitor's image through the services: round by round, or only its outcome."""

import base64
import logging
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from queue import SimpleQueue

import numpy as np

from topolink import memory
from topolink.messages import Round
from topolink.result import Result
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.rpc.v1.receiver_pb2 import RoundView
from topolink.settings import split_options
from topolink.sources import images
from topolink.sources.images import Picture

from . import analysis
from .link import Visit
from .schemas import Event, Finished, Options, Report, RoundEnded, Started

logger = logging.getLogger(__name__)


class ImageTransfer:
    def __init__(self, visit: Visit, options: Options) -> None:
        self._visit = visit
        self._settings, self._weather = split_options(**options.model_dump(include=set(Options.model_fields)))
        visit.reserve(len(visit.upload) + memory.VIEWER.of(images.size_of(visit.upload)))
        self.original = images.read(visit.upload)
        self._began = time.perf_counter()

    def outcome(self) -> tuple[Picture | None, Report]:
        with self._start(watched=False) as remote:
            rounds = list(remote.rounds())
            picture = remote.fetch()
        return picture, self._report(remote, picture, rounds)

    def events(self) -> Generator[Event, None, None]:
        original, rounds = self.original.rgb, []
        with self._start(watched=True) as remote:
            settings = remote.setup.settings
            yield Started(
                width=original.shape[1],
                height=original.shape[0],
                seed=str(self._weather.seed),
                target_psnr=settings.target_psnr,
                feature_limit=settings.keep_features if isinstance(settings.keep_features, float) else None,
                original=_base64(images.encode(original)),
                notes=list(self.original.notes),
            )
            for record, png, view in _watch(remote):
                picture = Picture(images.load(png), self.original.scale)
                distance = self.original.feature_distance(picture)
                rounds.append(record)
                yield RoundEnded(
                    record=record,
                    picture=_base64(png),
                    blank=view.blank,
                    preview=record.preview,
                    psnr_db=self.original.psnr_db(picture),
                    feature_distance=distance,
                    worst_tile=analysis.worst_tile(original, picture.rgb, distance),
                    errors=_base64(images.encode(analysis.error_map(original, picture.rgb))),
                    digital_symbols=_rounded(view.digital_symbols).tolist(),
                    analog_symbols=_rounded(view.analog_symbols).tolist(),
                    gains=_rounded(view.gains).tolist(),
                    spent=_rounded(view.spent).reshape(-1, view.spent_columns or 1).tolist(),
                )
        finished = Finished(report=self._report(remote, None if view.blank else picture, rounds))
        if picture.scale and not view.blank:
            finished.format = images.own_format(picture).lower()
            finished.file = _base64(images.encode(picture, images.own_format(picture)))
        yield finished

    @contextmanager
    def _start(self, watched: bool) -> Iterator[client.Transfer]:
        link = self._visit.link
        with client.start(
            link.transmitter,
            self.original,
            self._settings,
            self._weather,
            watched=watched,
            receiver=link.receiver,
        ) as remote:
            self._visit.follow(remote.call)
            logger.info("transfer %s: started", remote.setup.transfer_id)
            yield remote

    def _report(self, remote: client.Transfer, picture: Picture | None, rounds: list[Round]) -> Report:
        seconds = time.perf_counter() - self._began
        settings = asdict(self._weather) | asdict(remote.setup.settings)
        return Report(
            **Result.of(self.original, picture, rounds, self._weather.seed, seconds).report(),
            blank=not picture,
            transfer_id=remote.setup.transfer_id,
            model=remote.setup.model,
            settings={name: settings[name] for name in Options.model_fields},
        )


def _watch(remote: client.Transfer) -> Iterator[tuple[Round, bytes, RoundView]]:
    """Each round as the transmitter recorded it and the receiver saw it."""
    records = remote.rounds()
    try:
        for record, (png, view) in zip(records, _ahead(remote.views()), strict=True):
            yield record, png, view
    except ServiceError:
        for _ in records:  # the receiver knows only that a transfer broke off; the transmitter knows why
            pass
        raise


def _ahead[T](items: Iterator[T]) -> Iterator[T]:
    """The items, fetched as they come: the receiver would drop a viewer that waited for a slow browser."""
    fetched: SimpleQueue[T | None] = SimpleQueue()

    def fetch() -> None:
        try:
            for item in items:
                fetched.put(item)
        finally:
            fetched.put(None)

    pool = ThreadPoolExecutor(1)
    fetching = pool.submit(fetch)
    pool.shutdown(wait=False)
    while (item := fetched.get()) is not None:
        yield item
    fetching.result()


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _rounded(values: object) -> np.ndarray:
    return np.array(values, np.float64).round(3)
