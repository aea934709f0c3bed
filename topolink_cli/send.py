"""`topolink send`."""

import gc
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import topolink
from topolink.settings import DEFAULT_ROUNDS, DEFAULT_SLOT, DEFAULT_SNR_DB, format_ratio

from . import options
from .errors import complain, explain
from .outputs import Batch, check_output

if TYPE_CHECKING:
    from topolink.api import Result
    from topolink.messages import Round


def send(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", help="Image files, or folders of them.", readable=False),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to save the picture delivered; for several, a folder."),
    ] = None,
    snr_db: options.SnrDb = DEFAULT_SNR_DB,
    channel: options.ChannelName = "awgn",
    ratio: options.Ratio = None,
    target_psnr: options.TargetPsnr = None,
    max_ratio: options.MaxRatio = None,
    rounds: options.Rounds = DEFAULT_ROUNDS,
    seed: options.Seed = None,
    via: options.Via = None,
    expected_snr_db: options.ExpectedSnrDb = None,
    slot: options.Slot = DEFAULT_SLOT,
    perfect_csi: options.PerfectCsi = False,
    codec: options.CodecName = "default",
    detector: options.DetectorName = None,
    harq: options.HarqName = "incremental",
    model: options.ModelFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """Send images over the channel. For one, print a line for each round; for several, a line for each."""
    from topolink.api import PictureWarning

    transfer = partial(
        topolink.send,
        snr_db=snr_db,
        channel=channel,
        ratio=ratio,
        target_psnr=target_psnr,
        max_ratio=max_ratio,
        rounds=rounds,
        seed=seed,
        via=via,
        expected_snr_db=expected_snr_db,
        slot=slot,
        perfect_csi=perfect_csi,
        codec=codec,
        detector=detector,
        harq=harq,
        model=model,
    )
    with warnings.catch_warnings(action="ignore", category=PictureWarning):  # they are printed as lines
        if len(sources) > 1 or sources[0].is_dir():
            _send_each(Batch(sources, output), transfer, as_json)
        else:
            _send_one(sources[0], output, transfer, as_json)


def _send_one(source: Path, output: Path | None, transfer: Callable[..., "Result"], as_json: bool) -> None:
    if output:
        check_output(output, source)
    with _uncollected():
        result = transfer(source, output=output, on_round=None if as_json else print_round)
    _report(source, result, json.dumps(result.report()) if as_json else None, bold=True)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Searching freshly loaded libraries for garbage, now and at exit, would take a tenth of a cold send."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _send_each(batch: Batch, transfer: Callable[..., "Result"], as_json: bool) -> None:
    """A file that cannot be sent is named, and the others still go."""
    from topolink import images

    failures = 0
    for path in batch.inputs:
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
        typer.secho(lead + _verdict(result), bold=bold or None)
    if result.lost:
        raise ValueError(f"{LOST} (seed {result.seed})")


def _verdict(result: "Result") -> str:
    return (
        f"{'ACKed' if result.acked else 'NOT ACKed'}: {result.psnr_db:.2f} dB from {result.channel_uses:,} "
        f"channel uses (ratio {format_ratio(result.ratio)}), seed {result.seed}"
    )


def print_round(record: "Round") -> None:
    verdict = typer.style("ACK", "green") if record.ack else typer.style("NAK", "yellow")
    parts = f"{record.pilots:,} pilots, {record.digital:,} digital, {record.analog:,} analog"
    typer.echo(
        f"round {record.index + 1}  {verdict}  {record.channel_uses:>7,} symbols ({parts}): {record.reason}"
    )
