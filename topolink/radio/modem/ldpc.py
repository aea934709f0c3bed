"""Encoder and layered sum-product decoder of a quasi-cyclic, raptor-like LDPC code.

`shifts` is (rows, core columns) as `lifting.choose_shifts` returns it; a word is (columns, size).
Inner loops use unsigned indices, which spares numba its test for negative ones and lets it vectorise.
"""

import numpy as np
from numba import uint64

from topolink.kernels import kernel

MAX_ITERATIONS = 120
TILE = 512  # Checks updated at once: a row's working set stays in the first-level cache.
ONE = np.float32(1)
ALMOST_ONE = np.float32(1 - 2.0**-21)  # Keeps every message finite.
MIN_ODDS, MAX_ODDS = np.float32(1e-24), np.float32(1e24)


@kernel
def _add_row(total: np.ndarray, word: np.ndarray, shifts: np.ndarray, columns: int) -> None:
    """XOR onto `total` those of the first columns of `word` that one row checks."""
    for column in range(columns):
        if shifts[column] >= 0:
            shift, rest = uint64(shifts[column]), uint64(total.size - shifts[column])
            for z in range(rest):
                total[z] ^= word[column, z + shift]
            for z in range(shift):
                total[z + rest] ^= word[column, z]


def encode(info: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The codeword of (info columns, size) uint8 bits."""
    word = np.zeros((len(info) + len(shifts), info.shape[1]), np.uint8)
    word[: len(info)] = info
    _add_parity(word, shifts)
    return word


@kernel
def _add_parity(word: np.ndarray, shifts: np.ndarray) -> None:
    (rows, core), n_info = shifts.shape, len(word) - len(shifts)
    for row in range(core - n_info):
        _add_row(word[n_info], word, shifts[row], n_info)
    for row in range(core - n_info - 1):
        _add_row(word[n_info + row + 1], word, shifts[row], n_info + row + 1)
    for row in range(core - n_info, rows):
        _add_row(word[n_info + row], word, shifts[row], core)


@kernel(error_model="numpy")
def _update_row(
    odds: np.ndarray, messages: np.ndarray, shifts: np.ndarray, own: np.ndarray, scratch: np.ndarray
) -> None:
    """One exact sum-product step, on likelihood ratios so that it needs no exp or log.

    Args:
        odds: (core columns, size) P(0) / P(1), updated in place.
        messages: (row degree, size) what this row last multiplied into `odds`, updated in place.
        shifts: (core columns,) this row's shifts.
        own: (size,) P(0) - P(1) of the row's extension column.
        scratch: (2 * core columns + 1, TILE).
    """
    core, size = odds.shape
    product = scratch[2 * core]
    for first in range(0, size, TILE):
        low, count = uint64(first), uint64(min(TILE, size - first))
        for z in range(count):
            product[z] = own[low + z]
        edge = 0
        for column in range(core):  # Forwards: `messages` takes the product of the edges before.
            if shifts[column] < 0:
                continue
            start = uint64((first + shifts[column]) % size)
            unwrapped = min(count, uint64(size) - start)
            for z in range(unwrapped):
                scratch[edge, z] = odds[column, start + z]
            for z in range(count - unwrapped):
                scratch[edge, unwrapped + z] = odds[column, z]
            for z in range(count):
                inward = min(max(scratch[edge, z] / messages[edge, low + z], MIN_ODDS), MAX_ODDS)
                bias = (inward - ONE) / (inward + ONE)
                scratch[edge, z] = inward
                scratch[core + edge, z] = bias
                messages[edge, low + z] = product[z]
                product[z] *= bias
            edge += 1
        for z in range(count):
            product[z] = ALMOST_ONE
        for column in range(core - 1, -1, -1):  # Backwards: times the product of the edges after.
            if shifts[column] < 0:
                continue
            edge -= 1
            for z in range(count):
                bias = messages[edge, low + z] * product[z]
                outward = (ONE + bias) / (ONE - bias)
                product[z] *= scratch[core + edge, z]
                messages[edge, low + z] = outward
                scratch[edge, z] *= outward
            start = uint64((first + shifts[column]) % size)
            unwrapped = min(count, uint64(size) - start)
            for z in range(unwrapped):
                odds[column, start + z] = scratch[edge, z]
            for z in range(count - unwrapped):
                odds[column, z] = scratch[edge, unwrapped + z]


@kernel
def _core_holds(odds: np.ndarray, shifts: np.ndarray, word: np.ndarray) -> bool:
    """`word` takes the core's bits, and a syndrome in its last row."""
    core, size = odds.shape
    for column in range(core + 1):
        for z in range(size):
            word[column, z] = column < core and odds[column, z] < ONE
    for row in range(len(shifts)):
        _add_row(word[core], word, shifts[row], core)
        for z in range(size):
            if word[core, z]:
                return False
    return True


@kernel
def _iterate(
    odds: np.ndarray, own: np.ndarray, shifts: np.ndarray, core_rows: int, edges: np.ndarray, work: tuple
) -> bool:
    """Iterate until the core checks hold twice running, since the core alone is a weak code."""
    (messages, scratch, word), holds = work, False
    for _ in range(MAX_ITERATIONS):
        for row in range(len(shifts)):
            _update_row(odds, messages[edges[row] : edges[row + 1]], shifts[row], own[row], scratch)
        held, holds = holds, _core_holds(odds, shifts[:core_rows], word)
        if held and holds:
            break
    return holds


def decode(llrs: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, bool]:
    """From (columns, size) float32 LLRs: the core's final LLRs, and whether they make a codeword."""
    rows, core = shifts.shape
    n_info = len(llrs) - rows
    core_rows = core - n_info
    used = np.flatnonzero((np.arange(rows) < core_rows) | llrs[n_info:].any(axis=1))
    odds, own = np.exp(llrs[:core].clip(-50, 50)), np.tanh(llrs[n_info + used] / 2)
    own[:core_rows] = 1
    size, edges = llrs.shape[1], np.cumulative_sum((shifts[used] >= 0).sum(axis=1), include_initial=True)
    messages, scratch = np.ones((edges[-1], size), np.float32), np.empty((2 * core + 1, TILE), np.float32)
    work = messages, scratch, np.empty((core + 1, size), np.uint8)
    converged = _iterate(odds, own, shifts[used], core_rows, edges, work)
    return np.log(odds), converged
