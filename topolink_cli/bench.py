"""`topolink bench`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from topolink import limits


def bench(
    pictures: Annotated[
        list[Path] | None, typer.Argument(metavar="[IMAGE]...", help="Files to time in place of --sizes.")
    ] = None,
    sizes: Annotated[str, typer.Option(help="WIDTHxHEIGHT of generated images.")] = "32x32,768x512,4000x3000",
    tables: Annotated[str, typer.Option(help="The groups of each generated table.")] = "80,10000",
    only: Annotated[
        str, typer.Option(metavar="LIST", help="Only the rows whose names hold one of these, like WITT,gRPC.")
    ] = "",
) -> None:
    """Time each part through each interface, with peak memory, beside the published Swin codec."""
    from importlib.util import find_spec

    import rich

    from topolink.sources import images
    from topolink_evaluation.bench import run

    if not find_spec("torch"):
        raise ModuleNotFoundError(name="torch")
    shapes = {size: _shape(size) for size in _items(sizes) if not pictures}
    suites = {
        **{str(path): run.picture_rows(images.load(path)) for path in pictures or ()},
        **{size: run.picture_rows(run.generated(*shape)) for size, shape in shapes.items()},
        **{f"{count} groups": run.table_rows(_groups(count)) for count in _items(tables)},
    }
    measured = False
    for title, suite in suites.items():
        with suite as rows:
            if timings := run.measure(title, rows, _items(only)):
                rich.print(run.tabulate(title, timings))
                measured = True
    if not measured:
        raise ValueError(f"no row's name holds {only!r}")


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _shape(size: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)x(\d+)", size)):
        raise ValueError(f"a size must be like 768x512, got {size!r}")
    width, height = map(int, match.groups())
    limits.check_image_size(height, width)
    return height, width


def _groups(count: str) -> int:
    if not count.isdecimal() or not 0 < int(count) <= 100_000:
        raise ValueError(f"a table has 1 to 100000 groups, got {count!r}")
    return int(count)
