"""`topolink bench`."""

import re
from typing import Annotated

import typer

from topolink import limits


def bench(
    sizes: Annotated[str, typer.Option(help="WIDTHxHEIGHT of generated images.")] = "32x32,768x512,4000x3000",
) -> None:
    """Time each stage and interface at ratio 1/16, with peak memory, beside the published Swin codec."""
    from importlib.util import find_spec

    import rich
    from rich.progress import track

    from topolink_evaluation.bench.run import measure, tabulate

    if not find_spec("torch"):
        raise ModuleNotFoundError(name="torch")
    for size, (width, height) in {size: _parse(size) for size in sizes.split(",")}.items():
        rich.print(
            tabulate(size, list(track(measure(height, width), size, transient=True, refresh_per_second=1)))
        )


def _parse(size: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d+)x(\d+)\s*", size)):
        raise ValueError(f"a size must be like 768x512, got {size!r}")
    width, height = map(int, match.groups())
    limits.check_image_size(height, width)
    return width, height
