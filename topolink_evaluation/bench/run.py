"""The benchmark's rows. Each is measured in processes of its own, so that its peak memory is its own."""

import json
import tempfile
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from rich import box
from rich.markup import escape
from rich.table import Table

import topolink
from topolink import progress
from topolink.samples import sample
from topolink.sources import images
from topolink.sources.complexes import export, sampling

from .jobs import PICTURE_JOBS, RATIO, SEED, TABLE_JOBS
from .ports import free_in_a_row
from .timing import Timing, finish, median_seconds, start

type Rows = dict[str, Callable[[], Timing]]

BASELINE = "WITT in PyTorch"
_LPIPS = "Python: LPIPS"
_MOST_PIXELS = 1_000_000  # for those two rows, which need gigabytes for each million
_PIECE = (512, 768)


@contextmanager
def picture_rows(image: np.ndarray) -> Iterator[Rows]:
    height, width, _ = image.shape
    with tempfile.TemporaryDirectory() as scratch:
        images.save(image, path := Path(scratch, "picture.png"))
        sound, out = path.with_suffix(".wav"), path.with_stem("out")
        send = ("send", path, "--ratio", RATIO, "--seed", SEED, "-o", out)
        rows: Rows = {
            BASELINE: partial(_reported, "baseline", height + -height % 16, width + -width % 16),
            **{f"Python: {name}": partial(_reported, "in_process", path, name) for name in PICTURE_JOBS},
            "command: send": partial(_command, send),
            "command: first send": partial(
                _command, send, most=1, NUMBA_CACHE_DIR=str(Path(scratch, "cache"))
            ),
            "command: transmit": partial(_command, ("transmit", path, "-o", sound)),
            "command: receive": partial(_receive, path, sound, out),
            "gRPC: fixed ratio": partial(_served, _over_grpc(topolink.send, image, ratio=RATIO)),
            "gRPC: to 32 dB with features": partial(_served, _over_grpc(topolink.send, image)),
            "HTTP: fixed ratio": partial(_served, partial(_over_http, path)),
        }
        if height * width > _MOST_PIXELS:
            del rows[BASELINE], rows[_LPIPS]
        elif not find_spec("lpips"):
            del rows[_LPIPS]
        yield rows


@contextmanager
def table_rows(groups: int) -> Iterator[Rows]:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "table.csv")).write_bytes(export.groups_to_csv(sampling.synthetic(groups)))
        yield {
            **{f"Python: {name}": partial(_reported, "in_process", path, name) for name in TABLE_JOBS},
            "command: exact": partial(_command, ("complex", "send", path, "--seed", SEED)),
            "gRPC: exact": partial(_served, _over_grpc(topolink.send_complex, path)),
        }


def measure(title: str, rows: Rows, only: list[str]) -> dict[str, Timing]:
    """The rows whose names hold one of these words; all, if there is none."""
    names = [name for name in rows if not only or any(word.casefold() in name.casefold() for word in only)]
    return {name: rows[name]() for name in progress.track(names, title, len(names))}


def tabulate(title: str, timings: Mapping[str, Timing]) -> Table:
    baseline = timings.get(BASELINE)
    table = Table(escape(title), "ms", "x WITT", "peak MiB", "stages, ms", box=box.SIMPLE_HEAD)
    for name, timing in timings.items():
        stages = (
            f"{stage} {1e3 * share * timing.seconds:.1f}" for stage, share in timing.stages.items() if share
        )
        table.add_row(
            name,
            f"{1e3 * timing.seconds:,.0f}",
            f"{baseline.seconds / timing.seconds:.1f}" if baseline else "",
            f"{timing.peak_bytes >> 20:,}",
            ", ".join(stages),
        )
    return table


def generated(height: int, width: int) -> np.ndarray:
    """Pieces, all different, with enough fine detail to keep the codec as busy as a photo does."""
    picture = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, _PIECE[0]):
        for left in range(0, width, _PIECE[1]):
            piece, seed = picture[top : top + _PIECE[0], left : left + _PIECE[1]], top * width + left
            tall, wide, _ = piece.shape
            piece[:] = sample("landscape", tall, wide, seed) // 4 * 3 + sample("text", tall, wide, seed) // 4
    return picture


def _reported(module: str, *arguments: object) -> Timing:
    line, peak_bytes = finish(start(f"{__package__}.{module}", *arguments))
    return Timing(peak_bytes=peak_bytes, **json.loads(line))


def _command(arguments: tuple[object, ...], most: int = 9, **environment: str) -> Timing:
    peaks: list[int] = []
    seconds = median_seconds(
        lambda: peaks.append(finish(start("topolink_cli", *arguments, **environment))[1]), most
    )
    return Timing(seconds, max(peaks))


def _receive(path: Path, sound: Path, out: Path) -> Timing:
    finish(start("topolink_cli", "transmit", path, "-o", sound))
    return _command(("receive", sound, "-o", out))


def _over_grpc(send: Callable[..., object], source: object, **options: object) -> Callable[[int], object]:
    return lambda port: send(source, via=f"127.0.0.1:{port + 1}", seed=SEED, **options)


def _over_http(path: Path, port: int) -> bytes:
    url = f"http://127.0.0.1:{port}/api/picture?ratio={RATIO}&seed={SEED}"
    request = urllib.request.Request(url, path.read_bytes(), {"Content-Type": "application/octet-stream"})
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()


def _served(call: Callable[[int], object]) -> Timing:
    """`call` is told the viewer's port; the transmitter has the next. The peak is the largest service's."""
    port = free_in_a_row(4)
    process = start("topolink_cli", "up", "--port", port, "--grpc-port", port + 1)
    try:
        if not any(line.startswith("Ready") for line in process.stdout or ()):
            raise OSError("topolink up did not start")
        seconds = median_seconds(partial(call, port))
    finally:
        process.terminate()
        _, peak_bytes = finish(process)
    return Timing(seconds, peak_bytes)
