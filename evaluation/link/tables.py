"""Means over trials, and tables as CSV and on the screen."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import fmean

from rich import box
from rich.table import Table

from topolink import quality
from topolink.files import write_whole
from topolink.settings import format_ratio

from .trial import Row

_MEANS = ("psnr_db", "ms_ssim", "channel_uses", "ratio_used", "rounds_used", "acked", "seconds")


def grouped(rows: Iterable[Row], by: Sequence[str]) -> dict[tuple, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in by)].append(row)
    return groups


def summarise(rows: Sequence[Row], by: Sequence[str]) -> list[Row]:
    """A row for each value of the columns `by`."""
    summary = [dict(zip(by, key, strict=True)) | means(group) for key, group in grouped(rows, by).items()]
    for peers in grouped(summary, [name for name in by if name not in ("detector", "harq")]).values():
        for oracle in grouped(peers, ("detector", "harq")).get(("oracle", "incremental"), ()):
            for row in peers:
                row["uses_over_oracle"] = row["channel_uses"] / max(1, oracle["channel_uses"])
    return summary


def means(rows: Sequence[Row]) -> Row:
    found: Row = {"transfers": len(rows)} | {
        name: fmean(row[name] for row in rows) for name in _MEANS if name in rows[0]
    }
    found["pooled_psnr_db"] = quality.psnr_of(fmean(row["mse"] for row in rows))
    if "verdicts" not in rows[0]:
        return found | {"ms_ssim_setting": "; ".join(sorted({row["ms_ssim_setting"] for row in rows}))}
    misses_db = [row["target_psnr"] - row["psnr_db"] for row in rows if row["acked"]] or [0.0]
    verdicts = max(1, sum(row["verdicts"] for row in rows))
    return found | {
        "false_acks": fmean(miss_db > 0 for miss_db in misses_db),
        "worst_miss_db": max(0.0, *misses_db),
        "needless_naks": fmean(row["needless_naks"] for row in rows),
        "seconds_per_verdict": sum(row["judging_seconds"] for row in rows) / verdicts,
    }


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    write_whole(path, text.getvalue().encode())


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"./{value}"  # a file name that a spreadsheet would run as a formula
    return f"{value:.7g}" if isinstance(value, float) else value


def varying(rows: Sequence[Row], names: Collection[str]) -> list[str]:
    """Those of the columns that tell rows apart. The expected SNR only follows the SNR, or is fixed."""
    return [name for name in names if name != "expected_snr_db" and len({row[name] for row in rows}) > 1]


_SHOWN = {
    "psnr_db": ("PSNR", ".2f"),
    "ms_ssim": ("MS-SSIM", ".4f"),
    "channel_uses": ("uses", ",.0f"),
    "uses_over_oracle": ("/ oracle", ".3f"),
    "rounds_used": ("rounds", ".2f"),
    "acked": ("ACKed", ".1%"),
    "false_acks": ("false ACKs", ".1%"),
    "worst_miss_db": ("worst miss", ".2f"),
    "needless_naks": ("needless NAKs", ".2f"),
    "seconds": ("seconds", ".2f"),
}


def label(name: str, value: object) -> str:
    if isinstance(value, float):
        return format_ratio(value) if name == "ratio" else f"{value:g}"
    return str(value) or "-"


def on_screen(summary: Sequence[Row], conditions: Collection[str]) -> Table:
    keys, shown = varying(summary, conditions), [name for name in _SHOWN if name in summary[0]]
    table = Table(*keys, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in shown:
        table.add_column(_SHOWN[name][0], justify="right")
    for row in summary:
        figures = (format(row[name], _SHOWN[name][1]) if name in row else "" for name in shown)
        table.add_row(*(label(name, row[name]) for name in keys), *figures)
    return table
