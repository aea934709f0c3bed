"""A run's rows as a result file and as Markdown tables."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topolink.files import write_whole

from .grid import HEADLINE, METHODS

FORMAT = 1
Row = dict[str, Any]


def save(path: Path, about: Row, rows: Sequence[Row]) -> None:
    """JSON, with a line for each row."""
    short = json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 4))
    head = json.dumps({"format": FORMAT, **about})[:-1]
    write_whole(path, (f'{head}, "rows": [\n' + ",\n".join(map(json.dumps, short)) + "\n]}\n").encode())


def select(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def mean(rows: Iterable[Row], measure: str) -> float:
    values = [row[measure] for row in rows if row.get(measure) is not None]
    return float(np.mean(values)) if values else np.nan


def headline_table(rows: Sequence[Row]) -> str:
    """Percent right: damaged values with their deviation between seeds, then all values in brackets."""
    lines = [
        ["Method", "Received, 20 dB", *(f"{share:.0%} {kind}, {snr} dB" for snr, kind, share in HEADLINE)],
        ["---"] * (2 + len(HEADLINE)),
    ]
    for method, name in METHODS.items():
        own = select(rows, method=method, embedding=10)
        columns = [select(own, snr_db=snr, kind=kind, share=share) for snr, kind, share in HEADLINE]
        if all(columns):
            lines.append(
                [name, f"{100 * mean(columns[0] + columns[1], 'received'):.1f}", *map(_cell, columns)]
            )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(rows: Sequence[Row]) -> str:
    spread = f" ± {100 * np.std([row['damaged'] for row in rows], ddof=1):.1f}" if len(rows) > 1 else ""
    return f"**{100 * mean(rows, 'damaged'):.1f}**{spread} ({100 * mean(rows, 'all'):.1f})"
