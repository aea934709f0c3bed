"""`topolink send`."""

import gc
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import topolink
from topolink import progress
from topolink.settings import PICTURE
from topolink.signatures import with_link_options

from . import options
from .errors import complain, explain
from .outputs import Batch, check_output

if TYPE_CHECKING:
    from topolink.messages import Round
    from topolink.result import Result


@with_link_options(PICTURE, options.as_flag)
def send(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", help="Image files, or folders of them.", readable=False),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to save the picture delivered; for several, a folder."),
    ] = None,
    via: options.Via = None,
    model: options.ModelFolder = None,
    as_json: options.AsJson = False,
    **link: Any,
) -> None:
    """Send images over the channel. For one, print a line for each round; for several, a line for each."""
    from topolink.api import PictureWarning

    transfer = partial(topolink.send, via=via, model=model, **link)
    with warnings.catch_warnings(action="ignore", category=PictureWarning):  # they are printed as lines
        if len(sources) > 1 or sources[0].is_dir():
            _send_each(Batch(sources, output), transfer, as_json)
        else:
            _send_one(sources[0], output, transfer, as_json)


def _send_one(source: Path, output: Path | None, transfer: Callable[..., "Result"], as_json: bool) -> None:
    if output:
        check_output(output, source)
    with uncollected():
        result = transfer(source, output=output, on_round=None if as_json else print_round)
    _report(source, result, json.dumps(result.report()) if as_json else None, bold=True)


@contextmanager
def uncollected() -> Iterator[None]:
    """Searching freshly loaded libraries for garbage, now and at exit, would take a tenth of a cold send."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _send_each(batch: Batch, transfer: Callable[..., "Result"], as_json: bool) -> None:
    """A file that cannot be sent is named, and the others still go."""
    from topolink.sources import images

    failures = 0
    for path in progress.track(batch.inputs, "Pictures", len(batch.inputs)):
        try:
            picture = images.read(path)
            destination = batch.destination(path, picture)
            result = transfer(picture, output=destination)
            if destination and not result.lost:
                batch.note_written(destination)
            as_object = json.dumps({"file": str(path)} | result.report()) if as_json else None
            _report(path, result, as_object, lead=f"{path}  ")
        except (ValueError, OSError, MemoryError) as error:
            cause = explain(error)
            complain(cause if str(path) in cause else f"{path}: {cause}")
            failures += 1
    if failures:
        raise ValueError(f"{failures} of {len(batch.inputs)} files were not sent")


def _report(
    source: Path, result: "Result", as_object: str | None, lead: str = "", bold: bool = False
) -> None:
    """Print the notes and the outcome. A lost picture is then a failure."""
    from topolink.messages import LOST

    for note in result.notes:
        complain(f"{source}: {note}")
    if as_object:
        typer.echo(as_object)
    elif not result.lost:
        typer.secho(f"{lead}{result}", bold=bold or None)
    if result.lost:
        raise ValueError(f"{LOST} (seed {result.seed})")


def print_round(record: "Round") -> None:
    verdict = typer.style("ACK", "green") if record.ack else typer.style("NAK", "yellow")
    parts = f"{record.pilots:,} pilots, {record.digital:,} digital, {record.analog:,} analog"
    typer.echo(
        f"round {record.index + 1}  {verdict}  {record.channel_uses:>7,} symbols ({parts}): {record.reason}"
    )
