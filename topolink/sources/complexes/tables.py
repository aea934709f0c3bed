"""Groups from a CSV table, as people and spreadsheets save it."""

import math
import os
import re
from pathlib import Path

from topolink import limits

from .cells import NoHeader, Row, columns, tidy
from .cochains import Group

GROUPS_COLUMN, VALUES_COLUMN, YEAR_COLUMN = "authors", "citations", "year"
_AND = r"(?<!\s)\s+(?:and|&)\s+"
_COMMA = rf",(?:\s*(?:and|&)\s)?|{_AND}"  # as in "A, B and C"
_GAPS = r"[\s']"  # what may stand between thousands, besides the mark that is not the decimal one
_TOTAL = re.compile(r"|(grand )?totals?:?|sum:?", re.IGNORECASE)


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
        raise ValueError(f"the decimal mark must be '.' or ',', got {decimal!r}")
    rows = columns(data, groups or GROUPS_COLUMN, values or VALUES_COLUMN)
    given = {",": _COMMA, "and": _AND}.get(separator.strip(), re.escape(separator)) if separator else None
    between, decimal = re.compile(given or _separator(rows)), decimal or _decimal_mark(rows)
    found: list[Group] = []
    for line, (names, amount) in rows:
        try:
            members = tuple(dict.fromkeys(filter(None, map(tidy, between.split(names)))))
            limits.check_group_size(len(members))
            value = _number(amount, decimal)
            if line == rows[-1][0] and _is_total(names, value, found):
                break
            if not members:
                raise ValueError(f"the value {amount[:40]!r} has no group; fill it in or remove the row")
            found.append(Group(members, value))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return found


def years(path: Path, groups: str | None = None, values: str | None = None, **_: str | None) -> list[int]:
    """The year of each group that `load` gives; none if the table has no such column."""
    try:
        rows = columns(path.read_bytes(), groups or GROUPS_COLUMN, values or VALUES_COLUMN, YEAR_COLUMN)
    except NoHeader:
        return []
    found = []
    for line, (names, amount, year) in rows:
        if year.removesuffix(".0").isdecimal():
            found += [int(float(year))] * bool(amount)
        elif amount and not _TOTAL.fullmatch(names):
            raise ValueError(f"{path}: line {line}: the year {year[:40]!r} is not a whole number")
    return found


def _is_total(names: str, value: float, above: list[Group]) -> bool:
    return bool(above and _TOTAL.fullmatch(names)) and math.isclose(value, sum(each.value for each in above))


def _separator(rows: list[Row]) -> str:
    """A pattern for what stands between members. Commas count only if they cannot be "Lee, Ann"."""
    everything = "\0".join(names for _, (names, _) in rows)
    for pattern in (";", r"\|", "\n"):
        if re.search(pattern, everything):
            return pattern
    with_commas = [(line, names) for line, (names, _) in rows if "," in names]
    if not with_commas:
        return _AND
    if not re.search(_AND, everything) and any(names.strip(", ").count(",") == 2 for _, names in with_commas):
        return _COMMA
    line, names = with_commas[0]
    raise ValueError(
        f"line {line}: a comma in {names[:60]!r} may stand between members or inside a name; "
        "say what stands between members with --separator ',' or ';' or 'and'"
    )


def _decimal_mark(rows: list[Row]) -> str:
    """The mark under which most values read as numbers. 1,234 fits both, and so is refused."""
    marked = [(line, amount) for line, (_, amount) in rows if "," in amount or "." in amount]
    fits = {mark: sum(bool(_plain(amount, mark)) for _, amount in marked) for mark in ".,"}
    if marked and min(fits.values()) == len(marked):
        line, amount = marked[0]
        raise ValueError(
            f"line {line}: {amount!r} may hold thousands or decimals; give --decimal '.' or --decimal ','"
        )
    return max(fits, key=fits.__getitem__)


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
