"""Regenerate the modem's stored tables, and the figures in docs/modem.md."""

import json
from typing import Any

import typer

from topolink.radio.modem import ORDERS
from topolink.radio.modem.tables import load_table, table_path
from topolink_evaluation.modem import figures
from topolink_evaluation.modem.calibration import fit_curves
from topolink_evaluation.modem.constellations import design_amplitudes
from topolink_evaluation.modem.graphs import design_graph

ROUNDS = {"short": 100, "long": 100}

app = typer.Typer(help=__doc__, add_completion=False)


def save_table(name: str, table: dict[str, Any]) -> None:
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    table_path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")
    load_table.cache_clear()


@app.command()
def design() -> None:
    """Design the constellations and graphs. This changes the stream; run `calibrate` afterwards."""
    save_table("amplitudes", {str(order): design_amplitudes(order) for order in ORDERS})
    graphs = {}
    for family, rounds in ROUNDS.items():
        for order in ORDERS:
            graph = design_graph(family, order, rounds)
            graphs[f"{family} {order}"] = {
                "head": graph.head,
                "iterations": graph.iterations,
                "schedule": graph.schedule.tolist(),
                "checks": ["".join(map(str, row.astype(int))) for row in graph.checks],
            }
    save_table("graphs", graphs)


@app.command()
def calibrate() -> None:
    """Fit the curves behind `symbols_needed`."""
    save_table("rates", fit_curves("short") | fit_curves("long"))


@app.command()
def measure() -> None:
    """Print the tables of docs/modem.md."""
    for table in (figures.gaps, figures.margins, figures.more_parity, figures.speed):
        rows = [f"| {' | '.join(row)} |" for row in table()]
        typer.echo("\n".join([rows[0], "|---" * rows[0].count(" |") + "|", *rows[1:], ""]))


if __name__ == "__main__":
    app()
