"""`topolink transmit` and `topolink receive`."""

import json
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

import topolink
from topolink.air import defaults

from . import options
from .errors import complain
from .outputs import check_output
from .send import uncollected

_STREAM = Path("-")

Format = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="In place of the suffix: wav, flac, or raw s16, cf32, ci16 or cu8."),
]
Bandwidth = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="Of a signal in I and Q; by default 3/4 of the sample rate."),
]


def transmit(
    image: Annotated[Path, typer.Argument(help="An image file.", readable=False)],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="Audio (.wav, .flac), I and Q (.sigmf, .cf32, .ci16, .cu8), or - for a pipe.",
        ),
    ],
    seconds: Annotated[float, typer.Option(help="The most air time.")] = defaults.SECONDS,
    callsign: Annotated[str, typer.Option(metavar="TEXT", help="Up to 12 ASCII characters.")] = "",
    min_snr_db: Annotated[
        float, typer.Option(metavar="DB", help="The weakest steady channel that the picture must survive.")
    ] = defaults.MIN_SNR_DB,
    max_side: Annotated[
        int, typer.Option(metavar="PIXELS", help="A larger picture is reduced.")
    ] = defaults.MAX_SIDE,
    format: Format = None,
    sample_rate: Annotated[float, typer.Option(metavar="HZ", help="Of the output.")] = defaults.SAMPLE_RATE,
    bandwidth_hz: Bandwidth = None,
    model: options.ModelFolder = None,
) -> None:
    """Turn a picture into sound for a radio or a loudspeaker, or into samples for an SDR."""
    if output != _STREAM:
        check_output(output, image)
    with _warnings_as_lines(image):
        transmission = topolink.transmit(
            image,
            output,
            seconds=seconds,
            callsign=callsign,
            min_snr_db=min_snr_db,
            max_side=max_side,
            format=format,
            sample_rate=sample_rate,
            bandwidth_hz=bandwidth_hz,
            model=model,
        )
    typer.echo(transmission, err=output == _STREAM)


def receive(
    recording: Annotated[Path, typer.Argument(help="A recording, or - for a pipe.", readable=False)],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The picture's file, or a folder for all pictures and their figures."
        ),
    ] = Path(),
    format: Format = None,
    sample_rate: Annotated[float | None, typer.Option(metavar="HZ", help="Of raw samples.")] = None,
    bandwidth_hz: Bandwidth = None,
    model: options.ModelFolder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each picture.")] = False,
) -> None:
    """Find the pictures in a recording or a stream, and save each one as it ends."""
    with uncollected():
        from topolink.air.album import Album
        from topolink.air.api import NOTHING

    if output == _STREAM:
        raise ValueError("pictures cannot go to a pipe: give -o a file or a folder")
    if output.is_file():
        check_output(output, recording)
    album, heard, saved = Album(output), False, False
    receptions = topolink.listen(
        recording, sample_rate=sample_rate, format=format, bandwidth_hz=bandwidth_hz, model=model
    )
    with _warnings_as_lines(recording), _outlasting_interrupt(recording == _STREAM):
        for reception in receptions:
            heard, time = True, datetime.now(UTC)
            if not reception.picture:
                complain(str(reception))
                continue
            figures = {"time": time.isoformat(timespec="seconds")} | reception.report()
            path, saved = album.save(reception.picture, time, figures), True
            typer.echo(json.dumps({"file": str(path)} | figures) if as_json else f"{path}  {reception}")
    if not saved:
        raise ValueError("no picture was received" if heard else NOTHING)


@contextmanager
def _warnings_as_lines(source: Path) -> Iterator[None]:
    with warnings.catch_warnings(action="default", category=UserWarning):
        warnings.showwarning = lambda message, *_, **__: complain(f"{source}: {message}")
        yield


@contextmanager
def _outlasting_interrupt(is_stream: bool) -> Iterator[None]:
    """Ctrl-C also stops the program that feeds the pipe. Wait for that end, to save a picture under way."""
    if not is_stream or threading.current_thread() is not threading.main_thread():
        yield
        return

    def once(*_: object) -> None:
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, once)
    try:
        yield
    finally:
        once()
