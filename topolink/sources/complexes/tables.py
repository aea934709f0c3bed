"""Groups from a CSV table, as people and spreadsheets save it."""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from topolink import limits

from .cells import NoHeader, columns, decode
from .cochains import Group
from .members import Separator, holds_a_mark
from .numbers import decimal_mark, number
from .spelling import Spelling

YEAR_COLUMN = "year"
_TOTAL = re.compile(r"(grand |sub-?)?total\w{0,2}\b.*|(sum|summe|somme|suma|gesamt\w*):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    rows: dict[int, Group]  # by the line that each starts on
    separator: str | None
    decimal: str
    encoding: str
    totals: list[int]  # the lines that were left out

    @property
    def groups(self) -> list[Group]:
        return list(self.rows.values())

    def __str__(self) -> str:
        """How it was read."""
        names = dict.fromkeys(name for group in self.rows.values() for name in group.members)
        between = f"{self.separator!r} between members" if self.separator else "one member a row"
        told = (
            f"read {len(self.rows):,} rows with {len(names):,} different members: "
            f"{between}, decimal mark {self.decimal!r}, encoding {self.encoding}"
        )
        if marked := next(filter(holds_a_mark, names), None):
            told += f"; {marked[:60]!r} is one member"
        return told + f"; left out as a total: {_lines(self.totals)}" * bool(self.totals)


def load(path: str | os.PathLike[str], **spelling: str | None) -> Table:
    """`parse` of a file."""
    try:
        with Path(path).open("rb") as file:
            return parse(file.read(limits.MAX_TABLE_BYTES + 1), **spelling)
    except OSError as error:
        raise OSError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse(data: bytes, **spelling: str | None) -> Table:
    """A group for each row. The options are the fields of `Spelling`."""
    given = Spelling.of(spelling)
    cells = columns(decode(data, given.encoding), given.groups, given.values)
    separator = Separator.of([(line, names) for line, (names, _) in cells], given.separator)
    decimal = given.decimal or decimal_mark([(line, amount) for line, (_, amount) in cells])
    rows = {}
    for line, (names, amount) in cells:
        try:
            rows[line] = Group(separator.split(names), number(amount, decimal))
            limits.check_group_size(len(rows[line].members))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    totals = _totals(rows, given.totals)
    for line in totals:
        del rows[line]
    for line, group in rows.items():
        if not group.members:
            raise ValueError(f"line {line}: the value has no group; fill it in or remove the row")
    return Table(rows, separator.text, decimal, given.encoding, totals)


def years(path: Path, table: Table, **spelling: str | None) -> list[int]:
    """The year of each of the table's groups; none if its file has no such column."""
    given = Spelling.of(spelling)
    try:
        cells = dict(columns(decode(path.read_bytes(), given.encoding), given.groups, YEAR_COLUMN))
    except NoHeader:
        return []
    for line in table.rows:
        if not (year := cells[line][1]).removesuffix(".0").isdecimal():
            raise ValueError(f"{path}: line {line}: the year {year[:40]!r} is not a whole number")
    return [int(float(cells[line][1])) for line in table.rows]


def _totals(rows: dict[int, Group], choice: str | None) -> list[int]:
    """The lines to leave out. A lone name may be a total by its word or, in any language, by its value."""
    if choice == "keep":
        return []
    uses = Counter(name for group in rows.values() for name in group.members)
    lone = {line: "".join(members) for line, (members, _) in rows.items() if len(members) <= 1}
    called = {line for line, name in lone.items() if _TOTAL.fullmatch(name)}
    values = [value for line, (_, value) in rows.items() if line not in called and value]
    whole, last = math.fsum(values), max(rows)
    summing = {line for line in called if math.isclose(rows[line].value, whole)} or {
        line
        for line, name in lone.items()
        if line not in called
        and math.isclose(2 * rows[line].value, whole)
        and (not name or (uses[name] == 1 and len(values) > 2))
    }
    suspects = sorted(called | summing)
    is_plain = suspects == [last] == list(summing) and (last in called or not lone[last]) and len(rows) > 1
    if suspects and not is_plain and choice is None:
        raise ValueError(
            f"{_lines(suspects)}: {lone[suspects[0]][:60]!r} may be a total or a member. "
            'Give --totals "skip" to leave that out, or "keep"'
        )
    return suspects


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:20]))}{', ...' * (len(lines) > 20)}"
