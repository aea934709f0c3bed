"""`topolink complex`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import topolink
from topolink.files import write_whole
from topolink.settings import DEFAULT_ROUNDS, DEFAULT_SLOT, DEFAULT_SNR_DB

from . import options
from .send import check_output, print_round

if TYPE_CHECKING:
    from topolink.simplicial.api import ComplexResult

Table = Annotated[
    Path | None,
    typer.Argument(help="A CSV table of groups and values; by default a synthetic one.", readable=False),
]
Groups = Annotated[str, typer.Option(metavar="COLUMN", help="The column of each group's members.")]
Values = Annotated[str, typer.Option(metavar="COLUMN", help="The column of each group's value.")]
Separator = Annotated[
    str | None, typer.Option(help="What stands between members; by default ; or | or the word and.")
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, if the values leave it open: . or ,")]
Missing = Annotated[float, typer.Option(metavar="0.5", help="The share of rows that the channel removes.")]
Distorted = Annotated[
    float, typer.Option(metavar="0.5", help="The share of rows that it swaps for random numbers.")
]

app = typer.Typer(help="Simplicial complexes over the same link.", no_args_is_help=True)


@app.command()
def send(
    table: Table = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to save the values recovered, as CSV.")
    ] = None,
    missing: Missing = 0,
    distorted: Distorted = 0,
    groups: Groups = "authors",
    values: Values = "citations",
    separator: Separator = None,
    decimal: Decimal = None,
    walk: Annotated[
        int | None, typer.Option(min=1, metavar="80", help="Send only so many groups, from a random walk.")
    ] = None,
    snr_db: options.SnrDb = DEFAULT_SNR_DB,
    channel: options.ChannelName = "awgn",
    ratio: Annotated[
        str | None,
        typer.Option(
            metavar="5", help="Channel uses per simplex; by default 5, or what the structure needs."
        ),
    ] = None,
    rounds: options.Rounds = DEFAULT_ROUNDS,
    seed: options.Seed = None,
    via: options.Via = None,
    expected_snr_db: options.ExpectedSnrDb = None,
    slot: options.Slot = DEFAULT_SLOT,
    perfect_csi: options.PerfectCsi = False,
    harq: options.HarqName = "incremental",
    model: options.ModelFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """Send a table's complex over the channel, and recover its structure and values."""
    import numpy as np

    from topolink.settings import split_options
    from topolink.simplicial import export, sampling, tables

    seed = split_options(snr_db, seed, missing, distorted)[1].seed
    if output:
        check_output(output, table)
    rows = (
        tables.load(table, groups=groups, values=values, separator=separator, decimal=decimal)
        if table
        else sampling.synthetic()
    )
    result = topolink.send_complex(
        sampling.Walks(rows).sample(np.random.default_rng(seed), walk) if walk else rows,
        missing=missing,
        distorted=distorted,
        snr_db=snr_db,
        channel=channel,
        ratio=ratio,
        rounds=rounds,
        seed=seed,
        via=via,
        expected_snr_db=expected_snr_db,
        slot=slot,
        perfect_csi=perfect_csi,
        harq=harq,
        model=model,
        on_round=None if as_json else print_round,
    )
    if as_json:
        typer.echo(json.dumps(result.report()))
    result.check_structure()
    if output:
        write_whole(output, export.to_csv(result))
    if not as_json:
        typer.secho(_summary(result), bold=True)


def _summary(result: "ComplexResult") -> str:
    report = result.report()
    right, count = report["right"], sum(report["simplices"])
    damaged = report["missing"] + report["distorted"]
    repaired = f"{right['damaged']:.1%} of {damaged:,} damaged values and " if damaged else ""
    return (
        f"structure exact; {repaired}{right['all']:.1%} of all {count:,} right, "
        f"from {result.channel_uses:,} channel uses ({report['ratio']:.2f} a simplex), seed {result.seed}"
    )
