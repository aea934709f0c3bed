"""The paper's figures, from the rows of `arms.measure`."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from topolink.settings import format_ratio
from topolink.tda import least_correlated
from topolink_evaluation.figures import save
from topolink_evaluation.link.arm import Row
from topolink_evaluation.link.tables import grouped
from topolink_trainer.paper.systems import SYSTEMS

from .arms import CHANNELS, DIGITAL, RATIO_SNRS_DB

_MEASURES = {"pooled_psnr_db": "PSNR of the pooled error (dB)", "ms_ssim": "MS-SSIM"}
_LINES = ("system", "features", "transmissions", "detector")
_ACROSS = {"snr_db": "SNR (dB)", "ratio": "ratio of one transmission", "ratio_used": "ratio, all counted"}


def curves(rows: Sequence[Row], usual_ratio: float, across: str, path: Path) -> None:
    """A panel for each measure and channel."""
    figure = Figure((13, 7), layout="constrained")
    panels = figure.subplots(len(_MEASURES), len(CHANNELS), sharex=True)
    for axes, (measure, channel) in zip(panels.flat, product(_MEASURES, CHANNELS), strict=True):
        held, value = ("ratio", usual_ratio) if across == "snr_db" else ("snr_db", RATIO_SNRS_DB[channel])
        shown = sorted(
            (row for row in rows if (row["channel"], row[held]) == (channel, value) and measure in row),
            key=lambda row: row[across],
        )
        for (system, features, copies, detector), line in grouped(shown, _LINES).items():
            axes.plot(
                *zip(*((row[across], row[measure]) for row in line), strict=True),
                color=f"C{(*SYSTEMS, DIGITAL).index(system)}",
                linestyle=":" if features == 476 else "-",
                marker="x" if detector else "s" if copies > 1 else ".",
                label=system
                + ", 476 features" * (features == 476)
                + (f", {detector} decides" if detector else f", {copies} transmissions" * (copies > 1)),
            )
        where = f"ratio {format_ratio(value)}" if held == "ratio" else f"{value:g} dB"
        axes.set(title=f"{channel}, {where}", xlabel=_ACROSS[across], ylabel=_MEASURES[measure])
        axes.grid(alpha=0.3)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    save(figure, path)


def correlations(table: np.ndarray, path: Path) -> None:
    """Figure 8: the Pearson correlations of all features, and of the 28 chosen among them."""
    figure = Figure((11, 5), layout="constrained")
    for axes, columns in zip(figure.subplots(1, 2), (table, table[:, least_correlated(table)]), strict=True):
        with np.errstate(invalid="ignore"):  # a constant feature has no correlation
            shown = axes.imshow(np.corrcoef(columns, rowvar=False), "RdBu_r", vmin=-1, vmax=1)
        axes.set_title(f"{columns.shape[1]} features")
    figure.colorbar(shown, label="Pearson correlation")
    save(figure, path)
