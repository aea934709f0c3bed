"""Means over trials, with confidence intervals, and tables as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

from scipy.stats import t as student

from topolink.files import write_whole
from topolink.settings import OFF, format_ratio
from topolink.sources.images import quality

from .arm import PSNR_ORACLE, Row

_WITH_INTERVALS = ("psnr_db", "ms_ssim", "lpips")
_CONFIDENCE = 0.95
_MEANS = (
    *_WITH_INTERVALS,
    "feature_distance",
    "oracle_target_psnr",
    "papr_db",
    "lost",
    "preview",
    "channel_uses",
    "ratio_used",
    "rounds_used",
    "acked",
    "seconds",
)


def grouped(rows: Iterable[Row], by: Sequence[str]) -> dict[tuple, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in by)].append(row)
    return groups


def summarise(rows: Sequence[Row], by: Sequence[str]) -> list[Row]:
    """A row for each value of the columns `by`."""
    summary = [dict(zip(by, key, strict=True)) | means(group) for key, group in grouped(rows, by).items()]
    for row, oracle in _against(summary, by, detector="oracle", harq="incremental"):
        row["uses_over_oracle"] = _uses_over(row, oracle)
    for row, oracle in _against(summary, by, judge=PSNR_ORACLE):
        row["uses_over_psnr_oracle"] = _uses_over(row, oracle)
    if any("feature_limit" in row for row in rows):
        for row, off in _against(summary, by, keep_features=OFF, judge=""):
            row["uses_over_off"] = _uses_over(row, off)
            row["extra_rounds"] = row["rounds_used"] - off["rounds_used"]
    return summary


def _against(summary: Sequence[Row], by: Sequence[str], **baseline: str) -> Iterator[tuple[Row, Row]]:
    """Each row with the one that has the `baseline` conditions, and otherwise its own."""
    for peers in grouped(summary, [name for name in by if name not in baseline]).values():
        yield from product(peers, [row for row in peers if baseline.items() <= row.items()])


def _uses_over(row: Row, baseline: Row) -> float:
    return row["channel_uses"] / max(1, baseline["channel_uses"])


def means(rows: Sequence[Row]) -> Row:
    found: Row = {"transfers": len(rows)} | {
        name: fmean(row[name] for row in rows) for name in _MEANS if name in rows[0]
    }
    found |= {f"{name}_ci": _half_width(rows, name) for name in _WITH_INTERVALS if name in rows[0]}
    found["feedback"] = any(row["rounds_used"] > 1 for row in rows)
    found["pooled_psnr_db"] = quality.psnr_of(fmean(row["mse"] for row in rows))
    if "verdicts" not in rows[0]:
        return found | {"ms_ssim_setting": "; ".join(sorted({row["ms_ssim_setting"] for row in rows}))}
    if promised := [row for row in rows if row["acked"] and "feature_limit" in row]:
        ratios = [row["feature_distance"] / row["feature_limit"] for row in promised]
        found |= {"kept_promises": fmean(ratio <= 1 for ratio in ratios), "worst_over_limit": max(ratios)}
    misses_db = [row["target_psnr"] - row["psnr_db"] for row in rows if row["acked"]] or [0.0]
    verdicts = max(1, sum(row["verdicts"] for row in rows))
    return found | {
        "false_acks": fmean(miss_db > 0 for miss_db in misses_db),
        "worst_miss_db": max(0.0, *misses_db),
        "needless_naks": fmean(row["needless_naks"] for row in rows),
        "seconds_per_verdict": sum(row["judging_seconds"] for row in rows) / verdicts,
    }


def _half_width(rows: Sequence[Row], name: str) -> float | None:
    """Of the mean's confidence interval. One image's seeds are not independent, so it counts once."""
    values = [fmean(row[name] for row in group) for group in grouped(rows, ["image"]).values()]
    values = values if len(values) > 1 else [row[name] for row in rows]
    if len(values) < 2:
        return None
    return float(student.ppf((1 + _CONFIDENCE) / 2, len(values) - 1)) * stdev(values) / len(values) ** 0.5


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
    """Those of the columns that tell rows apart. One that only follows another is left out."""
    found = [name for name in names if len({row[name] for row in rows}) > 1]
    for name, leader in (("expected_snr_db", "snr_db"), ("model", "codec"), ("snr_spread_db", "channel")):
        if name in found and len(grouped(rows, [name, leader])) == len(grouped(rows, [leader])):
            found.remove(name)
    return found


def label(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return format_ratio(value) if name == "ratio" else f"{value:g}"
    return "-" if value in (None, "") else str(value)
