"""Medians of repeated calls, and processes whose peak memory is read as they end."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

_ENOUGH_S = 3


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int = 0
    stages: dict[str, float] = field(default_factory=dict)  # shares of the time


def median_seconds(call: Callable[[], object], most: int = 9) -> float:
    """Of up to `most` calls, or of as many as fit in a few seconds."""
    times: list[float] = []
    while len(times) < most and sum(times) < _ENOUGH_S:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times)


def start(module: str, *arguments: object, **environment: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | environment
    )


def finish(process: subprocess.Popen[str]) -> tuple[str, int]:
    """Its last line of output, and the most memory that it or any one of its children held."""
    with process:
        last = (process.stdout.read() if process.stdout else "").rstrip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise OSError(f"a process of the benchmark failed: {last}")
    return last, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
