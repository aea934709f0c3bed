"""Saving a plot."""

import io
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from topolink.files import write_whole

FORMATS = ("png", "pdf", "svg")


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise ValueError(f"a plot's format must be one of {', '.join(FORMATS)}, got {name!r}")


def save(figure: Figure, path: Path) -> None:
    file = io.BytesIO()
    check_format(suffix := path.suffix.lower().removeprefix("."))
    with rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
        figure.savefig(file, format=suffix, dpi=100)
    write_whole(path, file.getvalue())
