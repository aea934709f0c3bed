"""`topolink complex`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import topolink
from topolink.files import write_whole
from topolink.settings import COMPLEX, options_for
from topolink.signatures import with_options
from topolink.sources.complexes import spelling

from . import options
from .outputs import check_output
from .send import print_round

Table = Annotated[
    Path | None,
    typer.Argument(help="A CSV table of groups and values; by default a synthetic one.", readable=False),
]
TrainingRounds = Annotated[int, typer.Option(min=1, help="Training rounds, each with a new complex.")]

app = typer.Typer(help="Simplicial complexes over the same link.", no_args_is_help=True)


@app.command()
@with_options([*spelling.OPTIONS, *options_for(COMPLEX)], options.as_flag)
def send(
    table: Table = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the values recovered, as CSV.")
    ] = None,
    walk: Annotated[
        int | None, typer.Option(min=1, metavar="80", help="Send only so many groups, from a random walk.")
    ] = None,
    via: options.Via = None,
    model: options.ModelFolder = None,
    as_json: options.AsJson = False,
    **link: Any,
) -> None:
    """Send a table's complex over the channel, and recover its structure and values."""
    import numpy as np

    from topolink.settings import split_options
    from topolink.sources.complexes import export, sampling, tables

    spelt = spelling.take(link)
    link["seed"] = seed = split_options(**link)[1].seed
    if output:
        check_output(output, table)
    read = tables.load(table, **spelt) if table else None
    rows = read.groups if read else sampling.synthetic()
    if read and not as_json:
        typer.echo(read)
    result = topolink.send_complex(
        sampling.Walks(rows).sample(np.random.default_rng(seed), walk) if walk else rows,
        via=via,
        model=model,
        **link,
        on_round=None if as_json else print_round,
    )
    if as_json:
        typer.echo(json.dumps(replace(result, reading=str(read) if read else None).report()))
    result.check_structure()
    if output:
        write_whole(output, export.to_csv(result))
    if not as_json:
        uses = (
            f"{result.channel_uses:,} channel uses ({result.channel_uses / len(result.values):.2f} a simplex)"
        )
        typer.secho(f"structure exact; {result.summary()}; {uses}, seed {result.seed}", bold=True)


@app.command()
def sample(
    output: Annotated[Path, typer.Argument(help="The CSV file to write.")],
    papers: Annotated[int, typer.Option(min=1, max=100_000, help="Rows of the table.")] = 80,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write a synthetic table of authors and citations."""
    from topolink.sources.complexes import export, sampling

    if output.exists():
        raise FileExistsError(f"cannot write {output}: it exists already")
    write_whole(output, export.groups_to_csv(sampling.synthetic(papers, seed)))


@app.command()
@with_options(spelling.OPTIONS, options.as_flag)
def train(
    table: Table = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The folder to write; by default runs/complex-METHOD.")
    ] = None,
    method: Annotated[str, typer.Option(help="default, or one of the paper's: sae, scn, lae.")] = "default",
    rounds: TrainingRounds = 500,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    snr_db: Annotated[float, typer.Option(help="For the paper's methods: the SNR.")] = 20,
    embedding: Annotated[
        int, typer.Option(min=1, max=64, help="For the paper's methods: real numbers for each simplex.")
    ] = 10,
    missing: Annotated[float, typer.Option(help="For the paper's methods: the share of rows removed.")] = 0,
    distorted: Annotated[float, typer.Option(help="For the paper's methods: the share distorted.")] = 0,
    optimiser: Annotated[str, typer.Option(help="For the paper's methods: adam, or its own sgd.")] = "adam",
    **spelt: Any,
) -> None:
    """Train online, on walks among a table's rows before 2019 and on synthetic tables, and plot the curve."""
    from topolink.settings import Weather
    from topolink_evaluation.simplicial import plots
    from topolink_trainer.simplicial import online
    from topolink_trainer.simplicial.dataset import Split

    recipe = online.Recipe(method, embedding, Weather(snr_db, seed, missing, distorted), optimiser)
    if method == "default" and recipe != online.Recipe(method, 10, Weather(20, seed)):
        raise ValueError(
            "the default trains on all SNRs and all damage at once: give --method sae, scn or lae"
        )
    split = Split.of(table, **spelt)
    typer.echo(split.reading)
    out = out or Path(f"runs/complex-{method}")
    curve = online.train(recipe, split.train, rounds, out)
    plots.curve(curve, out / "learning.png")
    scores = (f"{curve[kind][-1]:.1%} of {kind}" for kind in ("received", "damaged") if curve[kind][-1] >= 0)
    typer.echo(f"Wrote {out}. The last rounds got {' and '.join(scores)} values within 10%.")
    if method == "default":
        typer.echo(f"Use it with: topolink complex send TABLE --model {out}")


@app.command()
@with_options(spelling.OPTIONS, options.as_flag)
def evaluate(
    table: Table = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="STEM", help="Writes STEM.json and STEM-*.png.")
    ] = Path("results/complex"),
    headline: Annotated[
        bool, typer.Option("--headline", help="Only the three conditions of the headline table.")
    ] = False,
    method: Annotated[
        list[str] | None,
        typer.Option(help="Only this one, such as default, sae or monotone; may be repeated."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Each has its own walks, noise and training.")] = 3,
    walks: Annotated[int, typer.Option(min=1, help="Test complexes for each seed.")] = 20,
    rounds: TrainingRounds = 500,
    model: options.ModelFolder = None,
    **spelt: Any,
) -> None:
    """Run the paper's grid on walks among a table's rows from 2019 on, and plot it. Minutes for each seed."""
    from topolink_evaluation.simplicial import grid, run
    from topolink_trainer.simplicial.dataset import Split

    cells = grid.cells(headline, method)
    split = Split.of(table, **spelt)
    typer.echo(split.reading)
    typer.echo(run.evaluate(split, cells, out, seeds, walks, rounds, model))
    typer.echo(f"Percent within 10%: **damaged values** (all values). Everything else is in {out}.json.")
