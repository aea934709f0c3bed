"""Predict how much of the stream an infinitely long code needs, by the reciprocal channel approximation.

Every message is taken to be a Gaussian LLR, described by its mean: its *strength*. Strengths add at a
variable; at a check their reciprocals add, where a channel and its reciprocal have capacities that sum to 1.
"""

from functools import cache

import numpy as np
from numba import njit

from topolink.radio.modem.protograph import Protograph

WEAKEST, STRONGEST = 2.0**-24, 2.0**6
DECODED = 50.0  # The strength at which one bit in three million is wrong.
GRID_SHIFT = 48  # The grid holds every float64 with four bits of mantissa, so a look-up is a shift.


@cache
def capacity_table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A grid of strengths, the capacity of each, and its reciprocal."""
    first, last = np.array([WEAKEST, STRONGEST]).view(np.int64) >> GRID_SHIFT
    grid = (np.arange(first, last + 2) << GRID_SHIFT).view(np.float64)
    noise = np.linspace(-10, 10, 161)
    llrs = grid[:, None] + np.sqrt(2 * grid[:, None]) * noise
    loss = np.average(np.logaddexp(0, -llrs), axis=1, weights=np.exp(-(noise**2) / 2)) / np.log(2)
    return grid, 1 - loss, np.interp(loss, 1 - loss, grid)


def to_strength(information: np.ndarray) -> np.ndarray:
    grid, capacity, _ = capacity_table()
    return np.interp(information, capacity, grid, left=0)


def to_information(strength: np.ndarray) -> np.ndarray:
    grid, capacity, _ = capacity_table()
    return np.interp(strength, grid, capacity, left=0)


@njit(cache=True, nogil=True, inline="always")
def _reciprocal(strength: float, table: np.ndarray) -> float:
    bits = np.float64(min(max(strength, WEAKEST), STRONGEST)).view(np.int64)
    bits -= np.float64(WEAKEST).view(np.int64)
    index, fraction = bits >> GRID_SHIFT, (bits & (2**GRID_SHIFT - 1)) * 2.0**-GRID_SHIFT
    return table[index] + fraction * (table[index + 1] - table[index])


@njit(cache=True, nogil=True)
def iterations_needed(checks: np.ndarray, strength: np.ndarray, limit: int, table: np.ndarray) -> float:
    """Layered iterations, interpolated, until every core column is decoded; infinite past `limit`."""
    rows, core = checks.shape
    columns = np.nonzero(checks)[1]
    ends = np.cumsum(checks.sum(axis=1))
    belief, message, inward = strength[:core].copy(), np.zeros(columns.size), np.zeros(columns.size)
    weakest = 0.0
    for iteration in range(limit):
        for row in range(rows):
            own = strength.size - rows + row
            if own >= core and strength[own] <= WEAKEST:
                continue
            total = _reciprocal(strength[own], table) if own >= core else 0.0
            edges = range(ends[row - 1] if row else 0, ends[row])
            for edge in edges:
                belief[columns[edge]] -= message[edge]
                inward[edge] = _reciprocal(belief[columns[edge]], table)
                total += inward[edge]
            for edge in edges:
                message[edge] = _reciprocal(total - inward[edge], table)
                belief[columns[edge]] += message[edge]
        before, weakest = weakest, belief.min()
        if weakest >= DECODED:
            return iteration + (DECODED - before) / (weakest - before)
    return np.inf


def stream_strength(graph: Protograph, information: np.ndarray, steps: float) -> np.ndarray:
    """(steps in a pass, levels): the strength that the first `steps` of the stream give each scheduled column.

    `information` is (levels,), the mutual information of each level. Levels rotate from pass to pass.
    """
    length, levels = graph.schedule.shape
    passes, rest = divmod(steps, length)
    cycles, turn = divmod(int(passes), levels)
    rotations = to_strength(information)[(np.arange(levels) + np.arange(levels)[:, None]) % levels]
    before = cycles * rotations.sum(axis=0) + rotations[:turn].sum(axis=0)
    share = np.clip(rest - np.arange(length), 0, 1)[:, None]
    share[: graph.head] = min(rest / graph.head, 1)
    return to_strength(
        (1 - share) * to_information(before) + share * to_information(before + rotations[turn])
    )


def steps_needed(graph: Protograph, information: np.ndarray, start: float, held: np.ndarray) -> float:
    """Steps after `start` that make the code decode, when its columns already have the strengths `held`."""
    sent = stream_strength(graph, information, start)

    def decodes(steps: float) -> bool:
        strength = held.copy()
        strength[graph.schedule] += np.maximum(stream_strength(graph, information, start + steps) - sent, 0)
        return iterations_needed(graph.checks, strength, graph.iterations, capacity_table()[2]) < np.inf

    low, high = 0.0, float(graph.head)
    while not decodes(high):
        low, high = high, 2 * high
    while high - low > (start + high) / 4000:
        middle = (low + high) / 2
        low, high = (low, middle) if decodes(middle) else (middle, high)
    return high
