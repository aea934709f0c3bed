"""`topolink evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from topolink.settings import DEFAULT_ROUNDS, DEFAULT_SLOT

from . import options


def _several(example: str, what: str) -> Any:
    return typer.Option(metavar=example, help=f"{what} Lists are crossed.", show_default=False)


def evaluate(
    folder: Annotated[
        Path, typer.Argument(help="A folder of images, CIFAR-10, or a quoted glob of sheets of 32x32 tiles.")
    ],
    study: Annotated[str, typer.Option(metavar="NAME", help="sweep, ablation or detectors.")] = "sweep",
    out: Annotated[
        Path,
        typer.Option("--out", "-o", help="Where tables and plots go. Finished transfers there are reused."),
    ] = Path("results"),
    snr_db: Annotated[str, _several("1,4,7", "SNRs.")] = "",
    ratio: Annotated[str, _several("1/24,1/16", "Budgets.")] = "",
    target_psnr: Annotated[str, _several("28,32", "Targets of the detector study.")] = "",
    channel: Annotated[str, _several("awgn,rayleigh", "Channels.")] = "",
    codec: Annotated[str, _several("default,digital", "Codecs.")] = "",
    detector: Annotated[str, _several("network,oracle", "Detectors.")] = "",
    harq: Annotated[str, _several("incremental,chase", "HARQ schemes.")] = "",
    kind: Annotated[
        str, _several("photo,small", "Or pictures made of each image: small, dark, flat, jpeg, text.")
    ] = "",
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Transfers of each image; by default 1, or 5 for detectors.")
    ] = None,
    expected_snr_db: options.ExpectedSnrDb = None,
    rounds: options.Rounds = DEFAULT_ROUNDS,
    slot: options.Slot = DEFAULT_SLOT,
    perfect_csi: options.PerfectCsi = False,
    model: options.ModelFolder = None,
    first: Annotated[int | None, typer.Option(min=1, help="Only so many of the images.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes, each on one core; by default up to 8.")
    ] = None,
) -> None:
    """Measure the link on a folder of images; write CSV tables and plots."""
    import rich

    from evaluation.link import similarity, tables  # noqa: F401  (a missing extra is named before any work)
    from evaluation.link.run import run_study
    from evaluation.link.studies import Grid
    from topolink import models

    grid = Grid(
        snr_db=_numbers("snr-db", snr_db),
        ratio=_words(ratio),
        target_psnr=_numbers("target-psnr", target_psnr),
        channel=_words(channel),
        codec=_words(codec),
        detector=_words(detector),
        harq=_words(harq),
        kind=_words(kind),
        seeds=seeds,
        fixed={
            "expected_snr_db": expected_snr_db,
            "rounds": rounds,
            "slot": slot,
            "perfect_csi": perfect_csi,
        },
    )
    rich.print(tables.on_screen(*run_study(study, grid, folder, out, models.load(model), jobs, first)))
    typer.echo(f"Tables and plots are in {out}")


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [float(word) for word in _words(text)]
    except ValueError:
        raise ValueError(f"--{option} takes numbers with commas between them, got {text!r}") from None
