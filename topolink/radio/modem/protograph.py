"""The raptor-like base graphs from which codes of every length are lifted."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from topolink.radio.modem.tables import load_table


@dataclass(frozen=True, eq=False)
class Protograph:
    """A base graph, and the order in which its columns are sent.

    Columns are information, core parity, then extension parity. The core parity is a staircase behind one
    column of weight 3. Every row after the core has an extension column of its own, which `checks` omits.

    Attributes:
        checks: (rows, core columns) bool: which information and core parity columns each row checks.
        schedule: (steps, levels): the column that each bit level carries in each step of the stream.
        head: The first steps, which are interleaved with each other: the code of highest rate.
        iterations: The decoder iterations that the graph was designed for.
    """

    checks: np.ndarray
    schedule: np.ndarray
    head: int
    iterations: int

    @property
    def info_columns(self) -> int:
        return self.schedule.size - len(self.checks)

    @property
    def core_columns(self) -> int:
        return self.checks.shape[1]

    @property
    def core_rows(self) -> int:
        return self.core_columns - self.info_columns


@cache
def protograph(family: str, order: int) -> Protograph:
    """The stored graph for "short" or "long" blocks at a QAM order."""
    entry = load_table("graphs")[f"{family} {order}"]
    checks = np.array([[mark == "1" for mark in row] for row in entry["checks"]])
    return Protograph(checks, np.array(entry["schedule"]), entry["head"], entry["iterations"])
