"""`topolink train` and `topolink export`."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_RUN = Path("runs/default")


def train(
    folder: Annotated[Path, typer.Argument(help="A folder of images, searched with its subfolders.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The run's folder. A run that is there resumes.")
    ] = DEFAULT_RUN,
    minutes: Annotated[
        float, typer.Option(help="Training time in all; the learning rate falls to 0 over it.")
    ] = 30,
    val: Annotated[
        Path | None, typer.Option(help="Images to validate on; by default a few are held out.")
    ] = None,
    tiles: Annotated[
        str | None, typer.Option(metavar="GLOB", help="Files to cut into 32x32 thumbnails for the mix.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option("--from", help="The model to continue from; by default the shipped one.")
    ] = None,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="Fit new tables, and start the networks from nothing.")
    ] = False,
    new_tables: Annotated[
        bool, typer.Option("--new-tables", help="Fit new tables, but continue the networks.")
    ] = False,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The networks' size: standard or wide; by default that of --from."),
    ] = None,
    predictor_only: Annotated[
        bool,
        typer.Option("--predictor-only", help="Train the predictor alone, which is three times as quick."),
    ] = False,
    leg: Annotated[
        float | None,
        typer.Option(metavar="MINUTES", help="Stop after this much training; the same command goes on."),
    ] = None,
    learning_rate: Annotated[float, typer.Option(help="At the start of the run.")] = 2e-3,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    channel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train through this channel, or MODULE:NAME; by default a mix."),
    ] = None,
    snr_db: Annotated[
        float | None,
        typer.Option(help="The SNR to plan for; by default -6 to 26, or 10 for your own channel."),
    ] = None,
) -> None:
    """Train the default codec, on CUDA if it is there."""
    from topolink_trainer import distributed
    from topolink_trainer.run import Recipe, train_run

    finished = train_run(
        out,
        Recipe(folder, val, tiles, minutes, learning_rate, seed, channel, snr_db, predictor_only),
        start,
        scratch,
        new_tables,
        preset,
        leg,
    )
    if distributed.is_main():
        typer.echo(
            f"Trained. Make a model of it with: topolink export {out}"
            if finished
            else "This leg is done. The same command trains the next."
        )


def export(
    run: Annotated[Path, typer.Argument(help="A run's folder.")] = DEFAULT_RUN,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The model folder to write; by default RUN/model.")
    ] = None,
    transfers: Annotated[
        int, typer.Option(min=20, help="Simulated transfers that the decision networks learn from.")
    ] = 4000,
) -> None:
    """Write a run as ONNX, checked against PyTorch, and refit all that depends on the codec."""
    from topolink_trainer.run import export_run

    model = export_run(run, out or run / "model", transfers)
    typer.echo(f"Wrote {model.name}. Use it with: topolink send IMAGE --model {out or run / 'model'}")
