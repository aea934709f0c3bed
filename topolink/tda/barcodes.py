"""The long bars of a picture's tiles, coarsely quantised: enough to prove that another picture is near it.

The feature distance is at most E if the bars longer than 2 E, in both pictures, all have partners within E.
Shorter bars may go to the diagonal, so they need not be known.
"""

from dataclasses import dataclass

import numpy as np

from topolink import threads
from topolink.kernels import kernel

from .feature_distance import by_squares, strip_of, strips
from .grey_diagrams import MOST_SPOTS, TILE, covered, diagram

_MIDDLE = 128


@dataclass(frozen=True)
class Quantiser:
    """Cells of levels, symmetric about mid-grey, so that a picture's negative has the same cells."""

    error: int  # the furthest that a level lies from the centre of its cell

    @property
    def step(self) -> int:
        return 2 * self.error + 1

    @property
    def count(self) -> int:
        return 2 * -(-_MIDDLE // self.step)

    def cells(self, levels: np.ndarray) -> np.ndarray:
        return (levels.astype(np.int16) - _MIDDLE) // self.step + self.count // 2

    def centres(self, cells: np.ndarray) -> np.ndarray:
        return (cells.astype(np.int32) - self.count // 2) * self.step + _MIDDLE + self.error


@dataclass(frozen=True)
class Barcodes:
    """Each tile and channel has two: that of its dark spots, and that of its bright ones."""

    quantiser: Quantiser
    counts: np.ndarray  # (rows, columns, channels, 2); a grey picture has one channel
    bars: np.ndarray  # (n, 2) cells. A barcode's endless bar comes first, and the others follow by birth.

    @classmethod
    def of(
        cls,
        original: np.ndarray,
        shortest: float,
        foreseen: np.ndarray,
        long_from: np.ndarray,
        quantiser: Quantiser,
    ) -> "Barcodes":
        """The original's bars that are longer than `shortest`, or that a long foreseen bar needs as partner.

        Pictures are (H, W, 3) uint8. `long_from` is (rows, columns): a foreseen bar above it is long.
        """
        grey = all(np.array_equal(original[..., 0], original[..., other]) for other in (1, 2))
        counts = np.zeros((*long_from.shape, 1 if grey else 3, 2), np.int64)

        def collect(some: slice) -> np.ndarray:
            first, second = strip_of(original, some), strip_of(foreseen, some)
            wanted = (_contrasts(first) > shortest) | (_contrasts(second) > long_from[some, :, None])
            found = np.empty((counts[some].size * MOST_SPOTS, 2), np.int32)
            _collect(first, shortest, second, long_from[some], wanted, counts[some], found)
            bars, owners = quantiser.cells(found[: counts[some].sum()]), owners_of(counts[some])
            return bars[np.lexsort((-bars[:, 1], bars[:, 0], owners))]

        return cls(quantiser, counts, np.concatenate(threads.each(collect, strips(*long_from.shape))))

    def unproven(self, picture: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """(rows, columns): for how many of the limits each tile of a picture cannot be shown to be within.

        `limits` is (n, 2), the strictest first: how far a bar may move, and how long it may be without a
        partner. The bars that were left out must be no longer than that.
        """
        failed = np.zeros(self.counts.shape[:2], np.int64)
        starts = (self.counts.cumsum() - self.counts.ravel()).reshape(self.counts.shape)
        bars, error = self.quantiser.centres(self.bars), self.quantiser.error

        def check(some: slice) -> None:
            strip = strip_of(picture, some)
            _check(
                strip, _contrasts(strip), bars, starts[some], self.counts[some], error, limits, failed[some]
            )

        threads.each(check, strips(*failed.shape))
        return failed


def owners_of(counts: np.ndarray) -> np.ndarray:
    """The number of each bar's barcode."""
    return np.arange(counts.size, dtype=np.int32).repeat(counts.ravel())


def _contrasts(picture: np.ndarray) -> np.ndarray:
    """(rows, columns, 3): the length of each endless bar, which no other bar exceeds."""
    return by_squares(np.maximum, picture, TILE) - by_squares(np.minimum, picture, TILE)


@kernel
def _collect(
    original: np.ndarray,
    shortest: float,
    foreseen: np.ndarray,
    long_from: np.ndarray,
    wanted: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
) -> None:
    total = 0
    for row, column, channel, bright in np.ndindex(counts.shape):
        if wanted[row, column, channel]:
            bars = diagram(original, row * TILE, column * TILE, channel, bright > 0)
            seen = diagram(foreseen, row * TILE, column * TILE, channel, bright > 0)
            taken = _partners(seen, long_from[row, column], bars)
            for bar in range(len(bars)):
                if taken[bar] or bars[bar, 1] - bars[bar, 0] > shortest:
                    found[total, 0], found[total, 1] = bars[bar, 0], bars[bar, 1]
                    counts[row, column, channel, bright] += 1
                    total += 1


@kernel
def _partners(seen: np.ndarray, shortest: float, bars: np.ndarray) -> np.ndarray:
    """Which bars are taken, if the endless ones pair off and each other long one takes the nearest left."""
    taken = np.zeros(len(bars), np.int32)
    taken[-1] = 1
    for own in range(len(seen) - 1):
        if seen[own, 1] - seen[own, 0] > shortest:
            nearest, least = -1, 256
            for bar in range(len(bars)):
                gap = max(abs(seen[own, 0] - bars[bar, 0]), abs(seen[own, 1] - bars[bar, 1]))
                if gap < least and not taken[bar]:
                    nearest, least = bar, gap
            taken[nearest] = 1
    return taken


@kernel
def _check(
    picture: np.ndarray,
    contrasts: np.ndarray,
    bars: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    error: int,
    limits: np.ndarray,
    failed: np.ndarray,
) -> None:
    for row, column, channel, bright in np.ndindex((len(failed), failed.shape[1], 3, 2)):
        barcode = row, column, channel % counts.shape[2], bright
        known = bars[starts[barcode] : starts[barcode] + counts[barcode]]
        if len(known) or contrasts[row, column, channel] > limits[0, 1]:
            seen = diagram(picture, row * TILE, column * TILE, channel, bright > 0)
            for index in range(failed[row, column], len(limits)):
                reach, longest = limits[index, 0] - error, limits[index, 1]
                if covered(known, seen, reach, longest - 2 * error) and covered(seen, known, reach, longest):
                    break
                failed[row, column] += 1
