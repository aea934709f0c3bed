"""Plots of a study's summary."""

from collections.abc import Collection, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from topolink.parts import CODECS
from topolink.settings import format_ratio

from .arm import Row
from .tables import grouped, label, varying

AXES = {"snr_db": ("snr", "ratio", "SNR (dB)"), "ratio": ("ratio", "snr_db", "channel uses / (3 H W)")}
MEASURES = {
    "lpips": ("lpips", "mean LPIPS"),
    "psnr_db": ("psnr", "mean PSNR (dB)"),
    "ms_ssim": ("ms-ssim", "mean MS-SSIM"),
}
_BARS = {
    "false_acks": ("false ACKs, of all ACKs", "{:.1%}"),
    "needless_naks": ("needless NAKs", "{:.2f}"),
    "rounds_used": ("rounds", "{:.2f}"),
    "channel_uses": ("channel uses", "{:,.0f}"),
    "seconds": ("seconds", "{:.2f}"),
}
_FEATURE_BARS = {
    "feature_distance": ("feature distance", "{:.1f}"),
    "kept_promises": ("kept, of all ACKs", "{:.1%}"),
    "worst_over_limit": ("worst distance / limit", "{:.2f}"),
    "rounds_used": _BARS["rounds_used"],
    "channel_uses": _BARS["channel_uses"],
}
_PUBLISHED_COLOURS, _BOUND_MARKERS = ("C3", "C4", "C5", "C7", "C8", "C9"), "^vx+"


def has_curve(summary: Sequence[Row], along: str) -> bool:
    return any(varying(rows, [along]) for rows in grouped(summary, ("channel", AXES[along][1])).values())


def curves(
    summary: Sequence[Row], conditions: Collection[str], published: Sequence[Row], along: str, measure: str
) -> Figure:
    """A measure against SNR or ratio, with a panel for each channel and value of the other."""
    _, held, axis_label = AXES[along]
    panels = grouped(summary, ("channel", held))
    panels = {key: rows for key, rows in panels.items() if varying(rows, [along])} or panels
    figure = Figure((6.4 * len(panels), 5.6 if published else 5), layout="constrained")
    for axes, (key, rows) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        _ours(axes, rows, along, measure, [name for name in conditions if name != along])
        if measure == "psnr_db" and all(row["kind"] == "photo" for row in rows):
            _theirs(axes, grouped(published, ("channel", held)).get(key, []), along)
        unit = f"ratio {format_ratio(key[1])}" if held == "ratio" else f"{key[1]:g} dB"
        setting = f" ({rows[0]['ms_ssim_setting']})" if measure == "ms_ssim" else ""
        axes.set(title=f"{key[0]}, {unit}", xlabel=axis_label, ylabel=MEASURES[measure][1] + setting)
        ticks = sorted({row[along] for row in rows})
        axes.set_xticks(ticks, [label(along, tick) for tick in ticks])
        axes.grid(alpha=0.3)
        axes.legend(fontsize="x-small", loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2)
    return figure


def _ours(axes: Axes, rows: Sequence[Row], along: str, measure: str, conditions: Sequence[str]) -> None:
    names = list(dict.fromkeys(["codec", *varying(rows, conditions)]))
    for (codec, *values), line in grouped(rows, names).items():
        words = [f"topolink {codec}" if codec in CODECS.built_in else codec]
        words += [
            f"{name} {label(name, value)}" for name, value in zip(names[1:], values, strict=True) if value
        ]
        words += ["feedback" if any(row["feedback"] for row in line) else "no feedback"]
        places, means, reaches = np.array(
            sorted((row[along], row[measure], row[f"{measure}_ci"] or 0) for row in line)
        ).T
        (drawn,) = axes.plot(places, means, "o-", linewidth=2.2, zorder=3, label=", ".join(words))
        axes.fill_between(
            places, means - reaches, means + reaches, color=drawn.get_color(), alpha=0.1, linewidth=0
        )


def _theirs(axes: Axes, rows: Sequence[Row], along: str) -> None:
    colours, markers = cycle(_PUBLISHED_COLOURS), cycle(_BOUND_MARKERS)
    for (system, derived), line in grouped(rows, ["system", "derived"]).items():
        places, means = zip(*sorted((row[along], row["psnr_db"]) for row in line), strict=True)
        style = f"k{next(markers)}:" if derived else f"{next(colours)}s--"
        name = f"{system} (derived bound)" if derived else f"{system} (published), no feedback"
        axes.plot(places, means, style, linewidth=1, markersize=4, label=name)


def bars(summary: Sequence[Row], conditions: Collection[str]) -> Figure:
    """A row of bar charts for each channel, over all targets: of the judges of features, or the detectors."""
    judged = any(row["judge"] for row in summary)
    measures, named = (_FEATURE_BARS, ["keep_features"]) if judged else (_BARS, ["detector", "harq"])
    panels = grouped(summary, ["channel"])
    figure = Figure((15, len(panels) + 0.32 * len(summary) + 0.4), layout="constrained")
    grid = figure.subplots(len(panels), len(measures), sharey="row", squeeze=False)
    for row_of_axes, ((channel,), rows) in zip(grid, panels.items(), strict=True):
        names = list(dict.fromkeys([*named, *varying(rows, conditions)]))
        arms = [", ".join(label(name, row[name]) for name in names) for row in rows]
        for axes, (measure, (title, style)) in zip(row_of_axes, measures.items(), strict=True):
            axes.bar_label(axes.barh(arms, [row.get(measure, np.nan) for row in rows]), fmt=style, padding=2)
            axes.set(title=f"{channel}: {title}", xticks=[], xmargin=0.3, xlim=(0, None))
            axes.set_ylim(len(rows) - 0.5, -0.5)
    return figure
