"""Named columns of a CSV file, whatever its delimiter, and whatever stands above its header."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice

from charset_normalizer import from_bytes

from topolink import limits

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


class NoHeader(ValueError):
    pass


def columns(data: bytes, *names: str) -> list[Row]:
    """The cells under the named headings, in any letter case, of each row in which one is filled."""
    text, wanted = _text(data), [tidy(name).casefold() for name in names]
    widest: list[str] = []
    for delimiter in _DELIMITERS:
        for count, (_, cells) in enumerate(islice(_rows(text, delimiter, strict=False), _HEADER_WITHIN), 1):
            header = [tidy(cell).casefold() for cell in cells]
            if set(wanted) <= set(header):
                return _body(islice(_rows(text, delimiter, strict=True), count, None), header, wanted)
            widest = max(widest, cells, key=len) if count <= 3 else widest
    shown = ", ".join(repr(tidy(cell)[:30]) for cell in widest[:12]) or "nothing"
    raise NoHeader(
        f"no row names the columns {' and '.join(map(repr, names))}; found {shown}. "
        "Name yours with --groups and --values"
    )


def tidy(text: str) -> str:
    return " ".join(text.split())


def _text(data: bytes) -> str:
    if len(data) > limits.MAX_TABLE_BYTES:
        raise ValueError(f"the table is above the limit of {limits.MAX_TABLE_BYTES // 10**6} MB")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive: save the sheet as CSV")
    if (text := from_bytes(data, cp_isolation=_ENCODINGS).best()) is None:
        raise ValueError("this is not text in UTF-8, UTF-16 or Windows-1252: save the table as CSV UTF-8")
    return unicodedata.normalize("NFC", _UNSEEN.sub("", str(text))).replace("\u2019", "'")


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
