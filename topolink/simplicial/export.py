"""A recovered complex as CSV, a row for each simplex."""

import csv
import io

import numpy as np

from .api import ComplexResult

COLUMNS = ("order", "simplex", "value", "sent", "damage", "confidence")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(result: ComplexResult) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel misreads it."""
    recovery, sent, damage, file = result.check_structure(), result.sent, result.damage, io.StringIO()
    names = sent.names or [str(number) for number in range(sent.skeleton.counts[0])]
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)  # quotes keep a ";" from starting a new cell
    writer.writerow(COLUMNS)
    writer.writerows(
        zip(
            sent.skeleton.orders.tolist(),
            (_as_text(";".join(sorted(names[vertex] for vertex in simplex))) for simplex in sent.skeleton),
            _numbers(result.values),
            _numbers(sent.values),
            np.select([damage.missing, damage.distorted], ["missing", "distorted"], "none").tolist(),
            recovery.confidence.astype(float).round(3).tolist(),
            strict=True,
        )
    )
    return file.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running a name, even one that splits the line at ";"."""
    return ";".join("'" * part.startswith(_FORMULA_STARTS) + part for part in cell.split(";"))


def _numbers(values: np.ndarray) -> list[float]:
    return [int(value) if value.is_integer() else float(f"{value:.15g}") for value in values.tolist()]
