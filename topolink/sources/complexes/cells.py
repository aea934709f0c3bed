"""Named columns of a CSV file, whatever its delimiter, and whatever stands above its header."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from topolink import limits

_ENCODINGS = '"windows-1252", "windows-1250" or "utf-16"'
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_UNSEEN = re.compile(r"[\x01-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_NUMBER = re.compile(r"[-+.,\s']*\d[-+.,\s'\d]*")

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


class NoHeader(ValueError):
    pass


def decode(data: bytes, encoding: str) -> str:
    if len(data) > limits.MAX_TABLE_BYTES:
        raise ValueError(f"the table is above the limit of {limits.MAX_TABLE_BYTES // 10**6} MB")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive: save the sheet as CSV")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"--encoding must name one such as {_ENCODINGS}, got {encoding!r}") from None
    except UnicodeDecodeError as error:
        raise _not_text(len(data[: error.start + 1].splitlines()), encoding) from None
    if "\0" in text:
        raise _not_text(text.count("\n", 0, text.index("\0")) + 1, encoding)
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text)).replace("\u2019", "'")


def columns(text: str, *names: str) -> list[Row]:
    """The cells under the named headings, in any letter case, of each row in which one is filled."""
    wanted, tops = [tidy(name).casefold() for name in names], []
    for delimiter in _DELIMITERS:
        tops.append([cells for _, cells in islice(_rows(text, delimiter, strict=False), _HEADER_WITHIN)])
        for count, cells in enumerate(tops[-1], 1):
            header = [tidy(cell).casefold() for cell in cells]
            if set(wanted) <= set(header):
                return _body(islice(_rows(text, delimiter, strict=True), count, None), header, wanted)
    shown = ", ".join(repr(cell[:30]) for cell in _likely_headings(tops)[:12]) or "nothing"
    raise NoHeader(
        f"no row names the columns {' and '.join(map(repr, names))}; found {shown}. "
        "Name yours with --groups and --values"
    )


def tidy(text: str) -> str:
    return " ".join(text.split())


def _not_text(line: int, encoding: str) -> ValueError:
    return ValueError(
        f"line {line} is not text in {encoding!r}: mend it or, if the whole file is in another form, "
        f"name that with --encoding, such as {_ENCODINGS}"
    )


def _likely_headings(readings: list[list[list[str]]]) -> list[str]:
    """For a message: of each delimiter's first rows, the fullest one below which numbers begin."""

    def likelihood(pair: tuple[list[str], list[str]]) -> tuple[bool, int]:
        numbers, below = (sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in pair)
        return len(pair[0]) > 1 and numbers < below, len(pair[0]) - numbers

    filled = ([[tidy(cell) for cell in row if cell.strip()] for row in rows] for rows in readings)
    return max((pair for rows in filled for pair in pairwise([*rows, []])), key=likelihood, default=[[]])[0]


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    """Only a `strict` reading complains: the others try delimiters that may be the wrong ones."""
    lines = io.StringIO(text, newline=None)
    # The closing line stays a row of its own unless a quote was left open and swallowed it.
    reader, line = csv.reader(chain(lines, ["\n", "\0"]), delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise csv.Error("a quote is never closed")
            if any(cell.strip() for cell in cells):
                yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        if strict:
            too_long = (
                f"a cell is too long: a quote is open, or a group is above the limit of {limits.MAX_GROUP}"
            )
            raise ValueError(
                f"line {line + 1}: {too_long if 'field limit' in str(error) else error}"
            ) from None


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
