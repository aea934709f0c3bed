"""A study's result: a row for each condition, and its forms for a screen, a notebook and a paper."""

import io
import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

import rich.table
from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.text import Text

from topolink.files import write_whole
from topolink_evaluation import figures

from . import plots, tables
from .arm import Row

_SHOWN = {
    "psnr_db": ("PSNR", ".2f"),
    "feature_distance": ("feature distance", ".1f"),
    "ms_ssim": ("MS-SSIM", ".4f"),
    "lpips": ("LPIPS", ".4f"),
    "papr_db": ("PAPR", ".1f"),
    "channel_uses": ("uses", ",.0f"),
    "uses_over_oracle": ("/ oracle", ".3f"),
    "uses_over_off": ("/ off", ".3f"),
    "uses_over_psnr_oracle": ("/ PSNR oracle", ".3f"),
    "rounds_used": ("rounds", ".2f"),
    "extra_rounds": ("- off", "+.2f"),
    "acked": ("ACKed", ".1%"),
    "preview": ("previews", ".1%"),
    "lost": ("lost", ".1%"),
    "kept_promises": ("kept", ".1%"),
    "worst_over_limit": ("worst / limit", ".2f"),
    "false_acks": ("false ACKs", ".1%"),
    "worst_miss_db": ("worst miss", ".2f"),
    "needless_naks": ("needless NAKs", ".2f"),
    "seconds": ("seconds", ".2f"),
}
_SHOWN_IF_ANY = ("preview", "lost")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}


class Table(list[Row]):
    """The means under each condition. `transfers` has a row for each transfer."""

    def __init__(self, transfers: list[Row], conditions: list[str], published: Sequence[Row] = ()) -> None:
        super().__init__(tables.summarise(transfers, conditions))
        self.transfers, self._conditions, self._published = transfers, conditions, published

    def plot(
        self, path: str | os.PathLike[str] | None = None, measure: str = "psnr_db", along: str | None = None
    ) -> Figure:
        """Draw a measure with its 95% confidence band; for a study with a target, bars of its measures.

        Args:
            path: A .png, .pdf or .svg file to save it in.
            measure: "psnr_db", "ms_ssim" or "lpips".
            along: "snr_db" or "ratio"; by default the first of them that varies.
        """
        if self._judged:
            figure = plots.bars(*self._pooled())
        else:
            along = along or (*tables.varying(self, list(plots.AXES)), "snr_db")[0]
            if along not in plots.AXES or measure not in plots.MEASURES or measure not in self[0]:
                raise ValueError(f"this table has no {measure} along {along}")
            figure = plots.curves(self, self._conditions, self._published, along, measure)
        if path:
            figures.save(figure, Path(path))
        return figure

    def to_latex(self) -> str:
        """A `tabular` for the package booktabs, with 95% confidence intervals."""
        keys, head, *body = self._cells(without=("seconds",))
        lines = [" & ".join(map(_latex, cells)) + r" \\" for cells in (head, *body)]
        columns = "l" * len(keys) + "r" * (len(head) - len(keys))
        rows = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", lines[0], r"\midrule", *lines[1:]]
        return "\n".join([*rows, r"\bottomrule", r"\end{tabular}", ""])

    def write(self, stem: Path, plot_formats: Sequence[str] = ("png",)) -> None:
        """Both tables as CSV, the means as LaTeX, and every plot that has a curve."""
        tables.write_csv(Path(f"{stem}-transfers.csv"), self.transfers)
        tables.write_csv(Path(f"{stem}.csv"), self)
        write_whole(Path(f"{stem}.tex"), self.to_latex().encode())
        if self._judged:
            for suffix in plot_formats:
                self.plot(f"{stem}.{suffix}")
            return
        for along, (axis_name, *_) in plots.AXES.items():
            for measure, (measure_name, _) in plots.MEASURES.items():
                for suffix in figures.FORMATS:
                    path = Path(f"{stem}-{measure_name}-by-{axis_name}.{suffix}")
                    if suffix in plot_formats and measure in self[0] and plots.has_curve(self, along):
                        self.plot(path, measure, along)
                    else:  # an earlier run's plot would not match the tables
                        path.unlink(missing_ok=True)

    def __str__(self) -> str:
        keys, head, *body = self._cells()
        table = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for place, title in enumerate(head):
            table.add_column(title, justify="left" if place < len(keys) else "right")
        for cells in body:
            table.add_row(*map(Text, cells))
        Console(file=(text := io.StringIO()), width=1000).print(table)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines() if line.strip())

    def _repr_html_(self) -> str:
        _, head, *body = self._cells()
        rows = (("th", head), *(("td", cells) for cells in body))
        html = ("<tr>" + "".join(f"<{tag}>{escape(cell)}" for cell in cells) for tag, cells in rows)
        return f"<table>{''.join(html)}</table>"

    @property
    def _judged(self) -> bool:
        return "false_acks" in self[0]

    def _pooled(self) -> tuple[list[Row], list[str]]:
        """A study with a detector is shown over all its targets together."""
        conditions = [name for name in self._conditions if name != "target_psnr"]
        return tables.summarise(self.transfers, conditions), conditions

    def _cells(self, without: Sequence[str] = ()) -> list[list[str]]:
        """The columns that tell rows apart; then the headings, and each row, as text."""
        rows, conditions = self._pooled() if self._judged else (self, self._conditions)
        keys = tables.varying(rows, conditions) + ["feedback"] * (not self._judged)
        held = {name for row in rows for name in row if row[name] or name not in _SHOWN_IF_ANY}
        shown = [name for name in _SHOWN if name in held and name not in without]
        body = [
            [tables.label(key, row[key]) for key in keys] + [_figure(row, name) for name in shown]
            for row in rows
        ]
        return [keys, keys + [_SHOWN[name][0] for name in shown], *body]


def _figure(row: Row, name: str) -> str:
    style, reach = _SHOWN[name][1], row.get(f"{name}_ci")
    return "" if name not in row else f"{row[name]:{style}}" + (f" ± {reach:{style}}" if reach else "")


def _latex(text: str) -> str:
    return re.sub(r"[\\~^±&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), text)
