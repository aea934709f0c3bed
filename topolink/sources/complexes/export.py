"""A recovered complex as CSV, a row for each simplex; and groups as a table."""

import csv
import io
from collections.abc import Iterable, Sequence

from topolink.complex_api import ComplexResult

from .cochains import Group
from .spelling import Spelling

COLUMNS = ("order", "simplex", "value", "sent", "damage", "confidence", "outcome")
_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(result: ComplexResult) -> bytes:
    recovery, sent, damage = result.check_structure(), result.sent, result.damage
    names = sent.names or [str(number) for number in range(sent.skeleton.counts[0])]
    rows = zip(
        sent.skeleton.orders.tolist(),
        (_members(sorted(names[vertex] for vertex in simplex)) for simplex in sent.skeleton),
        map(_number, result.values.tolist()),
        map(_number, sent.values.tolist()),
        damage.labels.tolist(),
        recovery.confidence.astype(float).round(3).tolist(),
        result.outcomes.tolist(),
        strict=True,
    )
    return _write(COLUMNS, rows)


def groups_to_csv(groups: Iterable[Group]) -> bytes:
    return _write(
        (Spelling.groups, Spelling.values), ((_members(names), _number(value)) for names, value in groups)
    )


def _write(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel misreads it."""
    file = io.StringIO()
    file.write(",".join(header) + "\r\n")
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return file.getvalue().encode("utf-8-sig")


def _members(names: Iterable[str]) -> str:
    """An apostrophe stops a spreadsheet from running a name, even one that splits the line at ";"."""
    return ";".join(
        "'" * part.lstrip().startswith(_FORMULA_STARTS) + part for part in ";".join(names).split(";")
    )


def _number(value: float) -> float:
    return int(value) if value.is_integer() else value
