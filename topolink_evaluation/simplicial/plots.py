"""Plots of the grid, and of learning curves."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from topolink_evaluation.figures import save

from .grid import EMBEDDINGS, HEADLINE, KINDS, METHODS, SHARES, SNRS_DB
from .report import Row, mean, select

_COLOURS = {"default": "C0", "no-topology": "C9", "sae": "C3", "scn": "C1", "lae": "C2", "monotone": "C7"}
_DASHES = dict(zip(EMBEDDINGS, (":", "--", "-"), strict=True))


def grid(rows: Sequence[Row], measure: str, path: Path) -> None:
    """A panel for each kind of damage and SNR."""
    figure = Figure((12, 6.6), layout="constrained")
    panels = figure.subplots(len(KINDS), len(SNRS_DB), sharex=True, sharey=True)
    for axes, (kind, snr_db) in zip(panels.flat, product(KINDS, SNRS_DB), strict=True):
        for line, style in _lines(select(rows, kind=kind, snr_db=snr_db)):
            axes.plot(
                SHARES, [mean(select(line, share=share), measure) for share in SHARES], marker="o", **style
            )
        axes.set(title=f"{kind}, {snr_db} dB", xticks=SHARES)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.supxlabel("rows damaged")
    _finish(figure, f"{measure} values right", path)


def learning(rows: Sequence[Row], path: Path) -> None:
    """The online scores of the paper's networks in the headline conditions."""
    figure = Figure((12, 6.6), layout="constrained")
    panels = figure.subplots(2, len(HEADLINE), sharex=True, sharey=True)
    for axes, (measure, (snr_db, kind, share)) in zip(
        panels.flat, product(("received", "damaged"), HEADLINE), strict=True
    ):
        for line, style in _lines(
            row for row in select(rows, snr_db=snr_db, kind=kind, share=share) if "curve" in row
        ):
            axes.plot(line[0]["curve"]["round"], np.mean([row["curve"][measure] for row in line], 0), **style)
        axes.set_title(f"{measure} values; {share:.0%} {kind}, {snr_db} dB")
    figure.supxlabel("training round")
    _finish(figure, "values right", path)


def structure(rows: Sequence[Row], path: Path) -> None:
    """The SAE's Laplacian, over all damage."""
    figure = Figure((12, 3.6), layout="constrained")
    titles = {"laplacian_error": "mean absolute error", "precision": "precision", "recall": "recall"}
    for axes, (measure, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for line, style in _lines(select(rows, method="sae")):
            axes.plot(
                SNRS_DB, [mean(select(line, snr_db=snr), measure) for snr in SNRS_DB], marker="o", **style
            )
        axes.set(title=f"rebuilt Laplacian: {title}", xlabel="SNR (dB)", xticks=SNRS_DB)
    figure.axes[0].axhline(mean(rows, "blank_laplacian_error"), color="C7", label="a matrix of zeros")
    for axes in figure.axes:
        axes.set_ylim(0)
    _save(figure, path)


def curve(scores: Mapping[str, Sequence[float]], path: Path) -> None:
    """Of one training run."""
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for measure in ("received", "damaged"):
        axes.plot(scores["round"], scores[measure], label=measure)
    axes.set_xlabel("training round")
    _finish(figure, "values right", path)


def _lines(rows: Any) -> Iterator[tuple[list[Row], dict[str, Any]]]:
    rows = list(rows)
    for (method, colour), embedding in product(_COLOURS.items(), EMBEDDINGS[::-1]):
        if line := select(rows, method=method, embedding=embedding):
            label = METHODS[method] + f", d = {embedding}" * (method in ("default", "sae"))
            yield line, {"color": colour, "linestyle": _DASHES[embedding], "label": label}


def _finish(figure: Figure, label: str, path: Path) -> None:
    for axes in figure.axes:
        axes.set_ylim(0, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.supylabel(label)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        entries |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(entries.values(), entries, loc="outside right upper", fontsize="small", frameon=False)
    save(figure, path)
