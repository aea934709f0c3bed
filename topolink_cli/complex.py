"""`topolink complex`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import topolink
from topolink.files import write_whole
from topolink.settings import COMPLEX
from topolink.signatures import with_link_options

from . import options
from .outputs import check_output
from .send import print_round

if TYPE_CHECKING:
    from topolink.complex_api import ComplexResult

Table = Annotated[
    Path | None,
    typer.Argument(help="A CSV table of groups and values; by default a synthetic one.", readable=False),
]
Groups = Annotated[str, typer.Option(metavar="COLUMN", help="The column of each group's members.")]
Values = Annotated[str, typer.Option(metavar="COLUMN", help="The column of each group's value.")]
Separator = Annotated[
    str | None, typer.Option(help="What stands between members; by default it is found out.")
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, if the values leave it open: . or ,")]
TrainingRounds = Annotated[int, typer.Option(min=1, help="Training rounds, each with a new complex.")]

app = typer.Typer(help="Simplicial complexes over the same link.", no_args_is_help=True)


@app.command()
@with_link_options(COMPLEX, options.as_flag)
def send(
    table: Table = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the values recovered, as CSV.")
    ] = None,
    groups: Groups = "authors",
    values: Values = "citations",
    separator: Separator = None,
    decimal: Decimal = None,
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

    link["seed"] = seed = split_options(**link)[1].seed
    if output:
        check_output(output, table)
    rows = (
        tables.load(table, groups=groups, values=values, separator=separator, decimal=decimal)
        if table
        else sampling.synthetic()
    )
    result = topolink.send_complex(
        sampling.Walks(rows).sample(np.random.default_rng(seed), walk) if walk else rows,
        via=via,
        model=model,
        **link,
        on_round=None if as_json else print_round,
    )
    if as_json:
        typer.echo(json.dumps(result.report()))
    result.check_structure()
    if output:
        write_whole(output, export.to_csv(result))
    if not as_json:
        typer.secho(_summary(result), bold=True)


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
    optimiser: Annotated[str, typer.Option(help="For the paper's methods: adam or sgd.")] = "adam",
    groups: Groups = "authors",
    values: Values = "citations",
    separator: Separator = None,
    decimal: Decimal = None,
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
    split = Split.of(table, groups=groups, values=values, separator=separator, decimal=decimal)
    out = out or Path(f"runs/complex-{method}")
    curve = online.train(recipe, split.train, rounds, out)
    plots.curve(curve, out / "learning.png")
    scores = (f"{curve[kind][-1]:.1%} of {kind}" for kind in ("received", "damaged") if curve[kind][-1] >= 0)
    typer.echo(f"Wrote {out}. The last rounds got {' and '.join(scores)} values right.")
    if method == "default":
        typer.echo(f"Use it with: topolink complex send TABLE --model {out}")


@app.command()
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
    groups: Groups = "authors",
    values: Values = "citations",
    separator: Separator = None,
    decimal: Decimal = None,
) -> None:
    """Run the paper's grid on walks among a table's rows from 2019 on, and plot it. Minutes for each seed."""
    from topolink_evaluation.simplicial import grid, run
    from topolink_trainer.simplicial.dataset import Split

    cells = grid.cells(headline, method)
    split = Split.of(table, groups=groups, values=values, separator=separator, decimal=decimal)
    typer.echo(run.evaluate(split, cells, out, seeds, walks, rounds, model))
    typer.echo(f"Percent right: **damaged values** (all values). Everything else is in {out}.json.")


def _summary(result: "ComplexResult") -> str:
    report = result.report()
    right, count = report["right"], sum(report["simplices"])
    damaged = report["missing"] + report["distorted"]
    repaired = f"{right['damaged']:.1%} of {damaged:,} damaged values and " if damaged else ""
    return (
        f"structure exact; {repaired}{right['all']:.1%} of all {count:,} right, "
        f"from {result.channel_uses:,} channel uses ({report['ratio']:.2f} a simplex), seed {result.seed}"
    )
