"""Groups from a CSV table, as people and spreadsheets save it."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from topolink import limits

from .cochains import Group

GROUPS_COLUMN, VALUES_COLUMN = "authors", "citations"
_DELIMITERS = ",;\t|"
_SEPARATORS = (r"[;\n]", r"\|", r"\s+and\s+")  # between members: the first that the column holds
_HEADER_WITHIN = 50  # rows; titles and notes may come before it
_GAPS = r"[\s'\u2019]"  # what may stand between thousands, besides the mark that is not the decimal one

Row = tuple[int, list[str]]  # the line that it ends on, and its cells


class _NoHeader(ValueError):
    pass


def load(path: str | os.PathLike[str], **options: str | None) -> list[Group]:
    """`parse` of a file."""
    try:
        with Path(path).open("rb") as file:
            return parse(file.read(limits.MAX_TABLE_BYTES + 1), **options)
    except OSError as error:
        raise OSError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse(
    data: bytes,
    groups: str | None = None,
    values: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> list[Group]:
    """A group for each row. `groups` and `values` name columns; `separator` stands between members."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be . or , got {decimal!r}")
    rows = columns(data, groups or GROUPS_COLUMN, values or VALUES_COLUMN)
    pattern = re.escape(separator) if separator else _separator(rows)
    decimal = decimal or _decimal_mark(rows)
    found = []
    for line, (names, amount) in rows:
        try:
            members = tuple(dict.fromkeys(filter(None, map(_tidy, re.split(pattern, names)))))
            if not members:
                raise ValueError(f"the value {amount[:40]!r} has no group; fill it in or remove the row")
            limits.check_group_size(len(members))
            found.append(Group(members, _number(amount, decimal)))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return found


def years(path: Path, groups: str | None = None, values: str | None = None, **_: str | None) -> list[int]:
    """The year of each group that `load` gives; none if the table has no column `year`."""
    try:
        rows = columns(path.read_bytes(), groups or GROUPS_COLUMN, values or VALUES_COLUMN, "year")
    except _NoHeader:
        return []
    rows = [(line, cells) for line, cells in rows if any(cells[:2])]
    for line, (*_others, year) in rows:
        if not year.isdecimal():
            raise ValueError(f"{path}: line {line}: the year {year[:40]!r} is not a whole number")
    return [int(cells[-1]) for _line, cells in rows]


def columns(data: bytes, *names: str) -> list[Row]:
    """The cells under the named headings, in any letter case, of each row that is not empty."""
    text, wanted = _text(data), [_tidy(name).casefold() for name in names]
    widest: list[str] = []
    for delimiter in _DELIMITERS:
        for count, (_, cells) in enumerate(islice(_rows(text, delimiter, strict=False), _HEADER_WITHIN), 1):
            header = [_tidy(cell).casefold() for cell in cells]
            if set(wanted) <= set(header):
                return _body(islice(_rows(text, delimiter, strict=True), count, None), header, wanted)
            widest = max(widest, cells, key=len)
    shown = ", ".join(repr(_tidy(cell)[:30]) for cell in widest[:12]) or "nothing"
    raise _NoHeader(
        f"no row names the columns {' and '.join(map(repr, names))}; found {shown}. "
        "Name yours with --groups and --values"
    )


def _text(data: bytes) -> str:
    if len(data) > limits.MAX_TABLE_BYTES:
        raise ValueError(f"the table is above the limit of {limits.MAX_TABLE_BYTES // 10**6} MB")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive: save the sheet as CSV")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        if (guess := from_bytes(data).best()) is None:
            raise ValueError("this is not a text file: save the table as CSV") from None
        return str(guess)


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        if strict:
            raise ValueError(f"line {reader.line_num}: {error}") from None


def _body(rows: Iterator[Row], header: list[str], wanted: list[str]) -> list[Row]:
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise ValueError(f"two columns are named {twice[0]!r}: rename one")
    places, body = [header.index(name) for name in wanted], []
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise ValueError(
                f"line {line} has {len(cells)} cells under {len(header)} headings: "
                "put quotes around a cell that holds the delimiter"
            )
        picked = [cells[place].strip() if place < len(cells) else "" for place in places]
        if any(picked) and [cell.casefold() for cell in picked] != wanted:
            body.append((line, picked))
    if not body:
        raise ValueError("the table has no rows under its header")
    return body


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _separator(rows: list[Row]) -> str:
    everything = "\0".join(names for _, (names, _) in rows)
    for pattern in _SEPARATORS:
        if re.search(pattern, everything):
            return pattern
    for line, (names, _) in rows:
        if "," in names:
            raise ValueError(
                f"line {line}: {names[:60]!r} may be one name or several; "
                "give --separator ',' for several, or --separator ';' for one"
            )
    return ";"


def _decimal_mark(rows: list[Row]) -> str:
    """The mark under which every value reads as a number. 1,234 fits both, and so is refused."""
    marked = [(line, amount) for line, (_, amount) in rows if "," in amount or "." in amount]
    fitting = [mark for mark in ".," if all(_plain(amount, mark) for _, amount in marked)]
    if marked and len(fitting) == 2:
        line, amount = marked[0]
        raise ValueError(
            f"line {line}: {amount!r} may hold thousands or decimals; give --decimal '.' or --decimal ','"
        )
    return fitting[0] if fitting else "."


def _plain(amount: str, decimal: str) -> str | None:
    """As Python spells it, if it is a number."""
    point, gap = re.escape(decimal), f"(?:{_GAPS}|[{',' if decimal == '.' else '.'}])"
    whole = rf"(?:[1-9]\d{{0,2}}(?:(?:{gap}\d\d)*|(?:{gap}\d{{3}})*){gap}\d{{3}}|\d+)"
    if not re.fullmatch(rf"[+-]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?", amount):
        return None
    return re.sub(gap, "", amount).replace(decimal, ".")


def _number(amount: str, decimal: str) -> float:
    if not amount:
        raise ValueError("the value is empty; write 0 if it is zero")
    plain = amount if amount.isdecimal() else _plain(amount, decimal)
    if plain is None:
        raise ValueError(f"the value {amount[:40]!r} is not a number")
    low, high = limits.VALUE_RANGE
    if (value := float(plain)) and not low <= value <= high:
        raise ValueError(f"a value must be 0, or from {low:g} to {high:g}, got {amount[:40]!r}")
    return value
