"""`topolink send`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import topolink
from topolink.settings import DEFAULT_ROUNDS, DEFAULT_SLOT, DEFAULT_SNR_DB, format_ratio

from . import options

if TYPE_CHECKING:
    from topolink.messages import Round


def send(
    image: Annotated[Path, typer.Argument(help="An image file.", readable=False)],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the picture delivered.")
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
    """Send an image over the channel, and print a line for each round."""
    from topolink import images

    if output:
        images.format_for(output)
        check_output(output, image)
    result = topolink.send(
        image,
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
        on_round=None if as_json else print_round,
    )
    if output:
        images.save(result.image, output)
    if as_json:
        typer.echo(json.dumps(result.report()))
        return
    verdict = "ACKed" if result.acked else "NOT ACKed"
    typer.secho(
        f"{verdict}: {result.psnr_db:.2f} dB from {result.channel_uses:,} channel uses "
        f"(ratio {format_ratio(result.ratio)}), seed {result.seed}",
        bold=True,
    )


def check_output(output: Path, source: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace the input."""
    if not output.parent.is_dir():
        raise FileNotFoundError(f"cannot write {output}: the folder {output.parent} does not exist")
    if source and output.exists() and source.exists() and output.samefile(source):
        raise ValueError(f"cannot write {output}: it is the input")


def print_round(record: "Round") -> None:
    verdict = typer.style("ACK", "green") if record.ack else typer.style("NAK", "yellow")
    parts = f"{record.pilots:,} pilots, {record.digital:,} digital, {record.analog:,} analog"
    typer.echo(
        f"round {record.index + 1}  {verdict}  {record.channel_uses:>7,} symbols ({parts}): {record.reason}"
    )
