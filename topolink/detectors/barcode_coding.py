"""The range coding of barcodes.

In order: whether the picture is grey; for each tile and channel, the length and the birth of the dark endless
bar, of which the bright one is the mirror image; how many other bars each barcode has; and for each of those,
the rise from the birth before it, and its length.
"""

import numpy as np

from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform, read_counted, write_counted
from topolink.tda.barcodes import Barcodes, Quantiser, owners_of
from topolink.tda.grey_diagrams import MOST_SPOTS


def write(barcodes: Barcodes, coder: RangeEncoder) -> None:
    counts, cells = barcodes.counts.reshape(-1, 2), barcodes.quantiser.count
    coder.encode(int(barcodes.counts.shape[2] == 1), Uniform(2))
    births, lengths = barcodes.bars[:, 0], barcodes.bars[:, 1] - barcodes.bars[:, 0]
    present, endless = counts[:, 0] > 0, _endless(counts)
    dark, others = np.flatnonzero(endless)[::2], np.flatnonzero(~endless)
    write_counted(present, 2, coder)
    for numbers, size in (
        (lengths[dark], cells),
        (births[dark], cells),
        (counts[present].ravel() - 1, MOST_SPOTS),
        (births[others] - births[others - 1], cells),
        (lengths[others], cells),
    ):
        _write_numbers(numbers, size, coder)


def read(coder: RangeDecoder, grid: tuple[int, int], quantiser: Quantiser) -> Barcodes:
    cells = quantiser.count
    counts = np.zeros((*grid, 1 if coder.decode(Uniform(2)) else 3, 2), np.int64)
    present = read_counted(coder, counts.size // 2, 2).astype(bool)
    contrasts, darkest = (_read_numbers(coder, present.sum(), cells) for _ in range(2))
    counts.reshape(-1, 2)[present] = _read_numbers(coder, 2 * present.sum(), MOST_SPOTS).reshape(-1, 2) + 1
    endless = _endless(counts)
    rises, lengths = np.empty((2, len(endless)), np.int64)
    rises[endless], lengths[endless] = (
        np.c_[darkest, cells - 1 - darkest - contrasts].ravel(),
        contrasts.repeat(2),
    )
    rises[~endless], lengths[~endless] = (_read_numbers(coder, (~endless).sum(), cells) for _ in range(2))
    risen = rises.cumsum()
    births = risen - (risen - rises)[endless].repeat(counts[counts > 0])
    return Barcodes(quantiser, counts, np.c_[births, births + lengths])


def _endless(counts: np.ndarray) -> np.ndarray:
    """For each bar, whether it is the first of its barcode."""
    return np.diff(owners_of(counts), prepend=-1) > 0


def _write_numbers(numbers: np.ndarray, size: int, coder: RangeEncoder) -> None:
    """Whole numbers below `size`, behind the largest of them."""
    if len(numbers):
        coder.encode(largest := int(numbers.max()), Uniform(size))
        write_counted(numbers, max(largest + 1, 2), coder)


def _read_numbers(coder: RangeDecoder, count: int, size: int) -> np.ndarray:
    return read_counted(coder, count, max(coder.decode(Uniform(size)) + 1, 2)) if count else np.zeros(0, int)
