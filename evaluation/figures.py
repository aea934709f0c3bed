"""Saving a plot."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from topolink.files import write_whole


def save(figure: Figure, path: Path) -> None:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100)
    write_whole(path, file.getvalue())
