"""A column of numbers, with either decimal mark and with or without marks between thousands."""

import re
from collections.abc import Sequence

from topolink import limits

from .members import Cell

_GAPS = r"[\s']"  # what may stand between thousands, besides the mark that is not the decimal one


def decimal_mark(cells: Sequence[Cell]) -> str:
    """The one that the values agree on. 1,234 fits both marks, and one cell does not settle several such."""
    fitting: dict[str, list[Cell]] = {"": [], ".": [], ",": [], ".,": []}
    for cell in cells:
        if "," in cell[1] or "." in cell[1]:
            fitting["".join(mark for mark in ".," if _plain(cell[1], mark))].append(cell)
    other, mark = sorted(",.", key=lambda mark: len(fitting[mark]))
    unsettled = fitting[".,"] if len(fitting[mark]) < min(2, len(fitting[".,"])) else []
    if doubtful := fitting[other] or unsettled:
        line, amount = doubtful[0]
        doubt = (
            f"disagrees with line {fitting[mark][0][0]}"
            if fitting[other]
            else "may hold thousands or decimals"
        )
        raise ValueError(f'line {line}: {amount[:40]!r} {doubt}; give --decimal "." or ","')
    return mark


def number(amount: str, decimal: str) -> float:
    if not amount:
        raise ValueError("the value is empty; write 0 if it is zero")
    plain = amount if amount.isdecimal() else _plain(amount, decimal)
    if plain is None:
        raise ValueError(f"the value {amount[:40]!r} is not a number")
    low, high = limits.VALUE_RANGE
    if (value := float(plain)) and not low <= value <= high:
        raise ValueError(f"a value must be 0, or from {low:g} to {high:g}, got {amount[:40]!r}")
    return abs(value)  # of -0


def _plain(amount: str, decimal: str) -> str | None:
    """As Python spells it, if it is a number."""
    point, gap = re.escape(decimal), f"(?:{_GAPS}|[{',' if decimal == '.' else '.'}])"
    whole = rf"(?:[1-9]\d{{0,2}}(?:(?:{gap}\d\d)*|(?:{gap}\d{{3}})*){gap}\d{{3}}|\d+)"
    if not re.fullmatch(rf"[+-]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?", amount):
        return None
    return re.sub(gap, "", amount).replace(decimal, ".")
