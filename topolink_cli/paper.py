"""`topolink paper`."""

from pathlib import Path
from typing import Annotated

import typer

from topolink.files import make_folder

DEFAULT_RUN = Path("runs/paper")
_SOURCES = "CIFAR-10, a folder of images, or a quoted glob of sheets of 32x32 tiles"

Data = Annotated[str, typer.Argument(help=f"What to train on: {_SOURCES}.")]
PresetName = Annotated[str, typer.Option(metavar="NAME", help="cifar, high-resolution, or the quick small.")]
RecipeName = Annotated[
    str, typer.Option(metavar="NAME", help="cpu, or paper: Adam at 1e-4 with the paper's batches, for GPUs.")
]

app = typer.Typer(help="SC-TDA-HARQ and its baselines.", no_args_is_help=True)


@app.command()
def train(
    data: Data,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The run's folder. A run that is there resumes.")
    ] = DEFAULT_RUN,
    minutes: Annotated[float, typer.Option(help="Training time for all stages together.")] = 30,
    system: Annotated[
        str, typer.Option(metavar="NAME", help="sc-tda-harq, sc-tda, sc, witt, deepjscc, or MODULE:FUNCTION.")
    ] = "sc-tda-harq",
    preset: PresetName = "cifar",
    code_width: Annotated[
        int | None, typer.Option("--code-width", "-C", help="Real numbers for each token; sets the ratio.")
    ] = None,
    features: Annotated[int, typer.Option(help="TDA features: 28 or 476.")] = 28,
    recipe: RecipeName = "cpu",
    start: Annotated[
        Path | None, typer.Option("--from", help="A model of the same design, to go on with its last stage.")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(help="By default the recipe's.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train in the paper's five stages, on CUDA if it is there, and on many processes under torchrun."""
    from topolink_trainer.paper.run import Recipe, train_run
    from topolink_trainer.paper.systems import Design

    train_run(
        out,
        Recipe(data, Design(system, preset, code_width, features), minutes, recipe, seed, learning_rate),
        start,
    )
    typer.echo(f"Trained. Make a model of it with: topolink paper export {out}")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="A run's folder.")] = DEFAULT_RUN,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The model folder to write; by default RUN/model.")
    ] = None,
) -> None:
    """Write a run as ONNX, checked against PyTorch, and calibrate its detectors."""
    from topolink_trainer.paper.export import export_run

    model = export_run(run, out or run / "model")
    typer.echo(
        f"Wrote {model.name}. Use it with: topolink send IMAGE --codec paper --model {out or run / 'model'}"
    )


@app.command()
def reproduce(
    data: Data,
    test: Annotated[Path, typer.Argument(help=f"What to test on: {_SOURCES}.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="Where runs, tables and plots go. Runs there resume.")
    ] = Path("results/paper"),
    minutes: Annotated[
        float, typer.Option(min=0, help="Training time of each arm; 0 gives the tables alone.")
    ] = 10,
    preset: PresetName = "cifar",
    code_widths: Annotated[
        list[int] | None, typer.Option("--code-width", "-C", help="May be repeated; by default the paper's.")
    ] = None,
    recipe: RecipeName = "cpu",
    first: Annotated[int, typer.Option(min=1, help="Test images for each point.")] = 500,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Whose detectors the tables judge: by default the shipped, or a high-resolution arm.",
        ),
    ] = None,
) -> None:
    """Train every system for the same time and draw the paper's figures; then measure its Tables I and IV."""
    from topolink import models
    from topolink_evaluation.link import pictures
    from topolink_evaluation.paper import arms, run
    from topolink_trainer.paper.run import Recipe
    from topolink_trainer.paper.systems import Design

    is_large = preset == "high-resolution"
    papers = (16, 32, 64, 96, 128, 196) if is_large else (8, 16, 24, 32, 48)
    designs = arms.designs(preset, code_widths or papers)
    judge = None if is_large and not model else models.load(model, "paper")
    if not judge and not minutes:
        raise ValueError("no high-resolution model ships: give --model, or --minutes above 0 to train one")
    tests = pictures.survey(test)
    make_folder(out)
    if minutes:
        run.figures([Recipe(data, design, minutes, recipe) for design in designs], tests[:first], out)
    judge = judge or run.trained(Recipe(data, Design(preset_name=preset), minutes, recipe), out)
    run.detector_tables(judge, tests, first, out)
    typer.echo(f"Tables and plots are in {out}. The detectors in the tables are those of {judge.folder}")
