"""What a user may say of how a table is written. Every interface takes its list from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from topolink.settings import COMPLEX, Option

_CHOICES = {"decimal": (".", ","), "totals": ("skip", "keep")}


def _option(default: str | None, metavar: str, help: str) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar})


@dataclass(frozen=True)
class Spelling:
    groups: str = _option("authors", "COLUMN", "The column of each group's members.")
    values: str = _option("citations", "COLUMN", "The column of each group's value.")
    separator: str | None = _option(None, "MARK", "What stands between members, if the cells leave it open.")
    decimal: str | None = _option(None, "MARK", "The decimal mark, if the values leave it open: . or ,")
    encoding: str = _option("utf-8", "NAME", "The file's encoding, such as windows-1252 or utf-16.")
    totals: str | None = _option(None, "skip|keep", "What to do with rows that may be totals.")

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"--{name} must be {' or '.join(map(repr, choices))}, got {value!r}")

    @classmethod
    def of(cls, options: Mapping[str, str | None]) -> "Spelling":
        """Options that are None or empty take their defaults."""
        return cls(**{name: value for name, value in options.items() if value})


OPTIONS = [
    Option(each.name, str, each.default, **each.metadata, sources=(COMPLEX,)) for each in fields(Spelling)
]


def take(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options of the spelling from `options`, and return them."""
    return {each.name: options.pop(each.name) for each in OPTIONS if each.name in options}
