"""`topolink send`."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import topolink
from topolink.settings import DEFAULT_ROUNDS, DEFAULT_SLOT, DEFAULT_SNR_DB, format_ratio

from . import options
from .outputs import check_output, places_in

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
    from topolink import images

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
    if len(sources) > 1 or sources[0].is_dir():
        _send_each(sources, output, transfer, as_json)
        return
    if output:
        images.format_for(output)
        check_output(output, sources[0])
    with _uncollected():
        result = transfer(sources[0], on_round=None if as_json else print_round)
    if output:
        images.save(result.image, output)
    typer.secho(json.dumps(result.report()) if as_json else _verdict(result), bold=not as_json or None)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Searching freshly loaded libraries for garbage, now and at exit, would take a tenth of a cold send."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _send_each(
    sources: list[Path], folder: Path | None, transfer: Callable[..., "Result"], as_json: bool
) -> None:
    """A file that cannot be sent is named, and the others still go."""
    from topolink import images

    names = {
        path: path.relative_to(source) if source.is_dir() else Path(path.name)
        for source in sources
        for path in (images.find(source) if source.is_dir() else [source])
    }
    places, failures = places_in(folder, names) if folder else {}, 0
    for path in names:
        try:
            result = transfer(path)
        except (ValueError, FileNotFoundError) as error:
            typer.echo(
                f"topolink: {error}" if str(path) in str(error) else f"topolink: {path}: {error}", err=True
            )
            failures += 1
            continue
        if folder:
            places[path].parent.mkdir(parents=True, exist_ok=True)
            images.save(result.image, places[path])
        typer.echo(
            json.dumps({"file": str(path)} | result.report()) if as_json else f"{path}  {_verdict(result)}"
        )
    if failures:
        raise ValueError(f"{failures} of {len(names)} files were not sent")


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
