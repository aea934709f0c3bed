"""The benchmark's rows. Each is measured in processes of its own, so that its peak memory is its own."""

import json
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rich import box
from rich.table import Table

import topolink
from topolink.samples import sample
from topolink.sources import images

from .ports import free_in_a_row
from .timing import MODES, RATIO, Timing, finish, median_seconds, start

BASELINE = "WITT in PyTorch"
_LARGEST_BASELINE = 1_000_000  # pixels; it needs gigabytes for each million
_PIECE = (512, 768)


def measure(height: int, width: int) -> Iterator[tuple[str, Timing]]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "picture.png")
        images.save(_picture(height, width), path)
        if height * width <= _LARGEST_BASELINE:
            yield BASELINE, _reported("baseline", height + -height % 16, width + -width % 16)
        yield "Python", _reported("in_process", path, "ratio")
        yield "Python, with a decision", _reported("in_process", path, "target")
        yield "command line, cold", _command_line(path)
        yield from _services(path)


def tabulate(title: str, rows: Sequence[tuple[str, Timing]]) -> Table:
    baseline = dict(rows).get(BASELINE)
    table = Table(title, "ms", "x WITT", "peak MiB", "stages, ms", box=box.SIMPLE_HEAD)
    for name, timing in rows:
        table.add_row(
            name,
            f"{1e3 * timing.seconds:,.0f}",
            f"{baseline.seconds / timing.seconds:.1f}" if baseline else "",
            f"{timing.peak_bytes >> 20:,}",
            ", ".join(
                f"{stage} {1e3 * share * timing.seconds:.1f}"
                for stage, share in timing.stages.items()
                if share
            ),
        )
    return table


def _picture(height: int, width: int) -> np.ndarray:
    """Generated pieces, all different, with enough fine detail to keep the codec as busy as a photo does."""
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


def _command_line(path: Path) -> Timing:
    peaks: list[int] = []
    arguments = ("send", path, "--ratio", RATIO, "--seed", 0, "-o", path.with_stem("out"))
    seconds = median_seconds(lambda: peaks.append(finish(start("topolink_cli", *arguments))[1]))
    return Timing(seconds, max(peaks))


def _services(path: Path) -> Iterator[tuple[str, Timing]]:
    """The peak is that of the largest service, under both interfaces."""
    port, image = free_in_a_row(4), images.load(path)
    process = start("topolink_cli", "up", "--port", port, "--grpc-port", port + 1)
    try:
        if not any(line.startswith("Ready") for line in process.stdout or ()):
            raise OSError("topolink up did not start")
        url = f"http://127.0.0.1:{port}/api/picture?ratio={RATIO}&seed=0"
        request = urllib.request.Request(url, path.read_bytes(), {"Content-Type": "application/octet-stream"})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        grpc_s = median_seconds(
            lambda: topolink.send(image, seed=0, via=f"127.0.0.1:{port + 1}", **MODES["target"])
        )
        http_s = median_seconds(lambda: direct.open(request).read())
    finally:
        process.terminate()
        _, peak_bytes = finish(process)
    yield "gRPC, with a decision", Timing(grpc_s, peak_bytes)
    yield "HTTP, PNG both ways", Timing(http_s, peak_bytes)
