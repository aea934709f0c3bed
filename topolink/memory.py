"""How much memory a process may have, and how much a transfer needs of it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

VARIABLE = "TOPOLINK_MEMORY"
_USABLE = 0.9  # of the memory allowed; allocators keep the rest from one transfer to the next
_TILE_PIXELS = 1 << 20  # the most that the networks work on at once: a tile on each of four threads
_UNITS = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}
_CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Footprint:
    """A party's bytes at rest, and those of a transfer: measured peaks with each codec, rounded up."""

    idle: int
    per_pixel: int
    per_tile_pixel: int
    per_simplex: int
    per_symbol: int

    def of(self, pixels: int = 0, simplices: int = 0, symbols: int = 0) -> int:
        image = self.per_pixel * pixels + self.per_tile_pixel * min(pixels, _TILE_PIXELS)
        return image + self.per_simplex * simplices + self.per_symbol * symbols

    def fits(self, needed: int) -> bool:
        return self.idle + needed <= _USABLE * allowed()

    def check(self, needed: int, holder: str = "this process") -> None:
        """Refuse what the system would otherwise end by killing the process."""
        if not self.fits(needed):
            gigabytes = (self.idle + needed) / _USABLE / 2**30
            raise MemoryError(
                f"this transfer needs about {gigabytes:.2f} GB in {holder}, which may "
                f"have {allowed() / 2**30:.2f} GB: send less, or allow more memory"
            )


TRANSMITTER = Footprint(320 << 20, 36, 250, 600, 50)
CHANNEL = Footprint(140 << 20, 0, 0, 40, 40)
RECEIVER = Footprint(320 << 20, 28, 250, 3500, 75)
VIEWER = Footprint(240 << 20, 45, 0, 400, 0)
WHOLE_LINK = Footprint(320 << 20, 40, 250, 3500, 100)  # both ends, whose peaks do not coincide


def allowed() -> int:
    """TOPOLINK_MEMORY, the limit of this process's container, or the machine's memory: the least of them."""
    if not (given := os.environ.get(VARIABLE)):
        return _system_limit()
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", given.lower())):
        raise ValueError(f"{VARIABLE} must be a size like 4g or 512m, got {given!r}")
    return min(int(float(size[1]) * 2 ** _UNITS[size[2]]), _system_limit())


@cache
def _system_limit() -> int:
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):  # only Linux has control groups
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1, or 2
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # this level sets no limit
                    limits.append(int((_CGROUPS / controllers / folder / name).read_text()))
    return min(limits)
