"""Plots of a study's summary."""

from collections.abc import Collection, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evaluation.figures import save
from topolink.settings import format_ratio

from .tables import grouped, label, varying
from .trial import Row

_AXES = {"snr_db": ("snr", "ratio", "SNR (dB)"), "ratio": ("ratio", "snr_db", "channel uses / (3 H W)")}
_MEASURES = {"psnr_db": ("psnr", "mean PSNR (dB)"), "ms_ssim": ("ms-ssim", "mean MS-SSIM")}
_BARS = {
    "false_acks": ("false ACKs, of all ACKs", "{:.1%}"),
    "needless_naks": ("needless NAKs", "{:.2f}"),
    "rounds_used": ("rounds", "{:.2f}"),
    "channel_uses": ("channel uses", "{:,.0f}"),
    "seconds": ("seconds", "{:.2f}"),
}
_PUBLISHED_COLOURS = ("C3", "C4", "C5", "C7", "C8", "C9")


def curves(summary: Sequence[Row], conditions: Collection[str], published: Sequence[Row], stem: Path) -> None:
    """Each measure against SNR and against ratio, with a panel for each channel and value of the other."""
    for along, (axis_name, held, axis_label) in _AXES.items():
        panels = grouped(summary, ("channel", held))
        panels = {key: rows for key, rows in panels.items() if varying(rows, [along])}
        for measure, (measure_name, measure_label) in _MEASURES.items():
            path = stem.with_name(f"{stem.name}-{measure_name}-by-{axis_name}.png")
            if not panels:
                path.unlink(missing_ok=True)
                continue
            figure = Figure((6.4 * len(panels), 4.6), layout="constrained")
            for axes, (key, rows) in zip(
                figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
            ):
                _ours(axes, rows, along, measure, [name for name in conditions if name != along])
                if measure == "psnr_db" and all(row["kind"] == "photo" for row in rows):
                    _theirs(axes, grouped(published, ("channel", held)).get(key, []), along)
                unit = f"ratio {format_ratio(key[1])}" if held == "ratio" else f"{key[1]:g} dB"
                setting = f" ({rows[0]['ms_ssim_setting']})" if measure == "ms_ssim" else ""
                axes.set(title=f"{key[0]}, {unit}", xlabel=axis_label, ylabel=measure_label + setting)
                ticks = sorted({row[along] for row in rows})
                axes.set_xticks(ticks, [label(along, tick) for tick in ticks])
                axes.grid(alpha=0.3)
                axes.legend(fontsize="small")
            save(figure, path)


def _ours(axes: Axes, rows: Sequence[Row], along: str, measure: str, conditions: Sequence[str]) -> None:
    names = list(dict.fromkeys(["codec", *varying(rows, conditions)]))
    for key, line in grouped(rows, names).items():
        words = [
            f"{name} {label(name, value)}" for name, value in zip(names[1:], key[1:], strict=True) if value
        ]
        points = sorted((row[along], row[measure]) for row in line)
        axes.plot(
            *zip(*points, strict=True),
            "o-",
            linewidth=2.2,
            zorder=3,
            label=", ".join([f"topolink {key[0]}", *words]),
        )


def _theirs(axes: Axes, rows: Sequence[Row], along: str) -> None:
    for ((system,), line), colour in zip(grouped(rows, ["system"]).items(), _PUBLISHED_COLOURS, strict=False):
        points = sorted((row[along], row["psnr_db"]) for row in line)
        axes.plot(
            *zip(*points, strict=True),
            "s--",
            color=colour,
            linewidth=1,
            markersize=4,
            label=f"{system} (published)",
        )


def detectors(summary: Sequence[Row], conditions: Collection[str], path: Path) -> None:
    """A row of bar charts for each channel, over all targets."""
    panels = grouped(summary, ["channel"])
    figure = Figure((15, len(panels) + 0.32 * len(summary) + 0.4), layout="constrained")
    grid = figure.subplots(len(panels), len(_BARS), sharey="row", squeeze=False)
    for row_of_axes, ((channel,), rows) in zip(grid, panels.items(), strict=True):
        names = list(dict.fromkeys(["detector", "harq", *varying(rows, conditions)]))
        arms = [", ".join(label(name, row[name]) for name in names) for row in rows]
        for axes, (measure, (title, style)) in zip(row_of_axes, _BARS.items(), strict=True):
            axes.bar_label(axes.barh(arms, [row[measure] for row in rows]), fmt=style, padding=2)
            axes.set(title=f"{channel}: {title}", xticks=[], xmargin=0.3, xlim=(0, None))
            axes.yaxis.set_inverted(True)
    save(figure, path)
