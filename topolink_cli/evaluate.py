"""`topolink evaluate`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from topolink.settings import PICTURE, Option, options_for
from topolink.signatures import with_link_options

from . import options

_ITEM = re.compile(r"(?:[^,\s()]|\([^()]*\))+")  # commas inside brackets belong to a channel


def _as_list(option: Option) -> Any:
    if option.written_as is bool:
        return options.as_flag(option)
    return options.as_flag(replace(option, written_as=str, default=None, metavar="LIST"))


@with_link_options(PICTURE, _as_list, without=["seed"], unset=True)
def evaluate(
    folder: Annotated[
        Path, typer.Argument(help="A folder of images, CIFAR-10, or a quoted glob of sheets of 32x32 tiles.")
    ],
    study: Annotated[
        str, typer.Option(metavar="NAME", help="sweep, ablation, detectors, features or air.")
    ] = "sweep",
    out: Annotated[
        Path,
        typer.Option("--out", "-o", help="Where tables and plots go. Finished transfers there are reused."),
    ] = Path("results"),
    kind: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="photo, or pictures made of each: small, dark, flat, jpeg, text, "
            "sparse-text, line-art, stars, specks.",
        ),
    ] = "",
    judge: Annotated[
        str,
        typer.Option(metavar="LIST", help="For the features study: topology, largest-error, psnr-oracle."),
    ] = "",
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="In place of the shipped one; may be repeated."),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Transfers of each image; by default 1, or 5 for detectors.")
    ] = None,
    lpips: Annotated[
        bool, typer.Option("--lpips", help="Measure LPIPS too. It downloads VGG16 once.")
    ] = False,
    save_pictures: Annotated[bool, typer.Option("--save-pictures", help="Keep each reconstruction.")] = False,
    plot_formats: Annotated[str, typer.Option(metavar="LIST", help="Of png, pdf and svg.")] = "png",
    first: Annotated[int | None, typer.Option(min=1, help="Only so many of the images.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes, each on one core; by default up to 8.")
    ] = None,
    **link: Any,
) -> None:
    """Measure the link on a folder of images; write tables and plots. A LIST has commas; all are crossed."""
    import topolink

    for option in options_for(PICTURE):
        if isinstance(text := link.get(option.name), str):
            link[option.name] = _parse(option, text)
    table = topolink.evaluate(
        folder,
        study=study,
        out=out,
        kind=_ITEM.findall(kind),
        judge=_ITEM.findall(judge),
        model=model,
        seeds=seeds,
        lpips=lpips,
        save_pictures=save_pictures,
        plot_formats=_ITEM.findall(plot_formats),
        first=first,
        jobs=jobs,
        **link,
    )
    typer.echo(f"{table}\nTables and plots are in {out}")


def _parse(option: Option, text: str) -> list[Any]:
    try:
        return [option.written_as(item) for item in _ITEM.findall(text)]
    except ValueError:
        flag = option.name.replace("_", "-")
        raise ValueError(f"--{flag} takes numbers with commas between them, got {text!r}") from None
