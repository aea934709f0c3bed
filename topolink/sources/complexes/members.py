"""What stands between the members of a group. A table that leaves it open is refused, never guessed at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .cells import tidy

_AND = r"(?<=\s)(?:and|und|et(?! al\b)|&)(?=\s)"
_PATTERNS = {";": r";\s*", "|": r"\|\s*", "\n": r"\n", "and": _AND, ",": f",|{_AND}"}  # "A, B and C"
_SURE = (";", "|", "\n", "and")  # any other mark may as well be part of a name, as in "Lee, Ann"
_MARK = re.compile(rf"[;|]\s*|{_AND}|[\n\t,/\\+&·•\u3001\uff0c\uff1b]|(?<= )[-\u2013\u2014](?= )")

Cell = tuple[int, str]  # its line, and its text


def holds_a_mark(name: str) -> bool:
    return bool(_MARK.search(name))


@dataclass(frozen=True)
class Separator:
    text: str | None  # None if each cell is one member

    @classmethod
    def of(cls, cells: Sequence[Cell], given: str | None) -> "Separator":
        """The one given, or else the only mark that the cells hold, if it cannot be part of a name."""
        marks: dict[str, Cell] = {}  # and where each is first met
        for cell in cells:
            for mark in _MARK.findall(cell[1]):
                marks.setdefault(mark.strip() or mark, cell)
        sure = [mark for mark in marks if mark in _SURE]
        if given:
            chosen = cls(given.strip() if given.strip() in _PATTERNS else given)
            # A usual one that is absent is how a user says that "Lee, Ann" is one member.
            if (chosen.text in _PATTERNS and not sure) or any(
                re.search(chosen._pattern, c) for _, c in cells
            ):
                return chosen
            raise ValueError(
                f"--separator is {given!r}, which no cell holds: give the mark alone, without quotes"
            )
        for mark, (line, text) in marks.items():
            if [mark] != sure[:1]:
                others = f", though line {marks[sure[0]][0]} has {sure[0]!r}" if sure else ""
                raise ValueError(
                    f"line {line}: the {mark!r} in {text[:60]!r} may stand between members or inside a name"
                    f'{others}. Say what stands between members with --separator, such as ";" or "," or "and"'
                )
        return cls(sure[0] if sure else None)

    def split(self, cell: str) -> tuple[str, ...]:
        names = re.split(self._pattern, cell) if self.text else [cell]
        return tuple(dict.fromkeys(filter(None, map(tidy, names))))

    @property
    def _pattern(self) -> str:
        text = self.text or ""
        return _PATTERNS.get(text) or (rf"(?<=\s){text}(?=\s)" if text.isalpha() else re.escape(text))
