"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from topolink import parts
from topolink.settings import Option


def as_flag(option: Option) -> Any:
    """The annotation that makes one of the link's options a command's."""
    flag = f"--{option.name.replace('_', '-')}"
    kind = option.written_as | None if option.default is None else option.written_as
    return Annotated[kind, typer.Option(flag, metavar=option.metavar, help=option.help)]


def _load(wanted: list[str] | None) -> list[str]:
    for each in wanted or ():
        kind, _, name = each.partition("=")
        if kind not in parts.REGISTRIES or not name:
            raise ValueError(
                f"--load takes KIND=NAME, where KIND is one of {', '.join(parts.REGISTRIES)}; got {each!r}"
            )
        parts.REGISTRIES[kind].register(name)
    return wanted or []


Via = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Go through this transmitter service.")]
ModelFolder = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="A model folder in place of the shipped one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Load = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND=NAME",
        callback=_load,
        help="A part of your own that requests may then name, like channel=mine:clip. May be repeated.",
    ),
]
