"""Every picture by every system through every channel, and the table of their means."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from topolink import progress
from topolink.files import make_folder, write_whole
from topolink.sources import images
from topolink_evaluation.link import tables
from topolink_evaluation.link.arm import Row
from topolink_evaluation.link.pictures import Picture

from .channels import CHANNELS, RATE
from .systems import SYSTEMS, Topolink

_OPTIONS = ("codec", "channel", "snr_db", "model")
_USUAL_SYSTEMS = ("topolink", "robot-36")
_USUAL_SNR_DB = 10.0
_USUAL_CONDITIONS = (
    *product(["steady"], (3.0, 10.0, 15.0, 20.0)),
    *product(("good", "poor"), [10.0]),
    *product(["tuned"], (10.0, 15.0, 20.0)),
    *product(("drops", "dropout", "whistle", "cut"), [15.0]),
    *product(("room", "live-room", "opus", "mp3"), [40.0]),
)

logger = logging.getLogger(__name__)


class AirTable(list[Row]):
    """The means under each condition. `transfers` has a row for each reception."""

    def __init__(self, transfers: list[Row]) -> None:
        by = ("codec", "channel", "snr_db")
        super().__init__(
            dict(zip(by, key, strict=True))
            | {name: fmean(row[name] for row in rows) for name in ("psnr_db", "lost", "air_s", "cpu_s")}
            for key, rows in tables.grouped(transfers, by).items()
        )
        self.transfers = transfers

    def __str__(self) -> str:
        """The mean PSNRs in dB, in Markdown."""
        lines = [["channel", "SNR", *dict.fromkeys(row["codec"] for row in self)]]
        lines.append(["---"] * len(lines[0]))
        for (channel, snr_db), rows in tables.grouped(self, ("channel", "snr_db")).items():
            scores = (
                f"{row['psnr_db']:.2f}" + f" ({row['lost']:.0%} lost)" * (row["lost"] > 0) for row in rows
            )
            lines.append([channel, f"{snr_db:g} dB", *scores])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def evaluate(
    pictures: Sequence[Picture], lists: Mapping[str, Sequence[Any]], seeds: int, out: Path | None
) -> AirTable:
    """`lists` may hold `codec`, `channel`, `snr_db`, and one `model`."""
    for name, values in lists.items():
        if name not in _OPTIONS and any(each is not False for each in values):
            raise ValueError(f"the air study has no use for --{name.replace('_', '-')}")
    for name, known in (("codec", SYSTEMS), ("channel", CHANNELS)):
        if unknown := [each for each in lists.get(name, ()) if each not in known]:
            raise ValueError(f"the air study's {name} must be one of {', '.join(known)}, got {unknown[0]!r}")
    if len(folders := lists.get("model") or [None]) > 1:
        raise ValueError("the air study takes one model")
    conditions = _conditions(lists.get("channel", ()), lists.get("snr_db", ()))
    if out:
        make_folder(out)
    work = list(product(lists.get("codec") or _USUAL_SYSTEMS, pictures))
    with progress.shown():
        table = AirTable(
            [
                row
                for name, picture in progress.track(work, "air", len(work))
                for row in _trials(name, folders[0], picture, conditions, seeds)
            ]
        )
    if out:
        tables.write_csv(out / "air-transfers.csv", table.transfers)
        tables.write_csv(out / "air.csv", table)
        write_whole(out / "air.md", f"{table}\n".encode())
    return table


def _conditions(channels: Sequence[str], snrs_db: Sequence[float]) -> list[tuple[str, float]]:
    for name in channels:
        if not CHANNELS[name].is_available:
            raise FileNotFoundError(f"the channel {name} needs the program {CHANNELS[name].needs}")
    if channels or snrs_db:
        return list(product(channels or ["steady"], snrs_db or [_USUAL_SNR_DB]))
    for name, channel in CHANNELS.items():
        if not channel.is_available:
            logger.warning("the channel %s is left out: it needs the program %s", name, channel.needs)
    return [(name, snr_db) for name, snr_db in _USUAL_CONDITIONS if CHANNELS[name].is_available]


def _trials(
    name: str, model: Any, picture: Picture, conditions: Sequence[tuple[str, float]], seeds: int
) -> Iterator[Row]:
    """One recording, heard under each condition. A lost picture is scored as grey."""
    system, original = SYSTEMS[name], images.Picture(picture.load().rgb)
    system = replace(system, model=model) if isinstance(system, Topolink) else system
    audio = system.transmit(original.rgb)
    for (channel, snr_db), seed in product(conditions, range(picture.seed, picture.seed + seeds)):
        heard, started = CHANNELS[channel](audio, snr_db, np.random.default_rng(seed)), time.process_time()
        image = system.receive(heard, original.info.shape)
        yield {
            "image": picture.name,
            "seed": seed,
            "codec": name,
            "channel": channel,
            "snr_db": snr_db,
            "cpu_s": time.process_time() - started,
            "air_s": len(audio) / RATE,
            "psnr_db": original.psnr_db(original.blank() if image is None else images.Picture(image)),
            "lost": image is None,
        }
