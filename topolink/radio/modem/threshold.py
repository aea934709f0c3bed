"""Predict how much of the stream an infinitely long code needs, by the reciprocal channel approximation.

Every message is taken to be a Gaussian LLR, described by its mean: its *strength*. Strengths add at a
variable; at a check their reciprocals add, where a channel and its reciprocal have capacities that sum to 1.
"""

from functools import cache

import numpy as np

from topolink.kernels import kernel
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


@kernel
def _reciprocal(strength: float, table: np.ndarray) -> float:
    bits = np.float64(min(max(strength, WEAKEST), STRONGEST)).view(np.int64)
    bits -= np.float64(WEAKEST).view(np.int64)
    index, fraction = bits >> GRID_SHIFT, (bits & (2**GRID_SHIFT - 1)) * 2.0**-GRID_SHIFT
    return table[index] + fraction * (table[index + 1] - table[index])


def iterations_needed(checks: np.ndarray, strength: np.ndarray, limit: int, table: np.ndarray) -> float:
    """Layered iterations, interpolated, until every core column is decoded; infinite past `limit`."""
    rows, columns = np.nonzero(checks)
    starts, edges = rows.searchsorted(np.arange(len(checks) + 1)), np.zeros((2, len(rows)))
    return _iterate(
        starts, columns.copy(), strength, strength[: checks.shape[1]].copy(), *edges, limit, table
    )


@kernel
def _iterate(
    starts: np.ndarray,
    columns: np.ndarray,
    strength: np.ndarray,
    belief: np.ndarray,
    message: np.ndarray,
    inward: np.ndarray,
    limit: int,
    table: np.ndarray,
) -> float:
    """A row's edges lie between its start and the next. Each has a column, and a strength each way."""
    rows, core, weakest = len(starts) - 1, len(belief), 0.0
    for iteration in range(limit):
        for row in range(rows):
            own = strength.size - rows + row
            if own >= core and strength[own] <= WEAKEST:
                continue
            total = _reciprocal(strength[own], table) if own >= core else 0.0
            edges = range(starts[row], starts[row + 1])
            for edge in edges:
                belief[columns[edge]] -= message[edge]
                inward[edge] = _reciprocal(belief[columns[edge]], table)
                total += inward[edge]
            for edge in edges:
                message[edge] = _reciprocal(total - inward[edge], table)
                belief[columns[edge]] += message[edge]
        before, weakest = weakest, np.inf
        for each in belief:
            weakest = min(weakest, each)
        if weakest >= DECODED:
            return iteration + (DECODED - before) / (weakest - before)
    return np.inf


def _share(start: float, stop: float, head: int, length: int) -> np.ndarray:
    """The steps of the head are interleaved, so they fill together; the others fill one by one."""
    filled = np.array([start, stop]) - np.arange(length)[:, None]
    filled[:head] = start / head, stop / head
    return np.minimum(np.maximum(filled, 0), 1) @ [[-1], [1]]


def segment_strength(
    graph: Protograph, information: np.ndarray, start: float, stop: float, held: np.ndarray | float = 0.0
) -> np.ndarray:
    """The strength of each column, laid out like the schedule, after steps `start` to `stop` of the stream.

    Args:
        information: (levels,) the mutual information of each level. Levels rotate from pass to pass.
        held: The information that each column had before, laid out like the schedule.
    """
    length, levels = graph.schedule.shape
    rotations = to_strength(information)[(np.arange(levels) + np.arange(levels)[:, None]) % levels]

    def share(repeat: int) -> np.ndarray:
        """(length, 1): how much of each step of one pass lies in the segment."""
        return _share(float(start) - repeat * length, float(stop) - repeat * length, graph.head, length)

    # Fresh bits add their information, repeated ones their strength.
    strength = to_strength(held + share(0) * information)
    first, last = int(start // length), int(stop // length)
    cycles, rest = divmod(max(last - first - 1, 0), levels)
    strength += cycles * rotations.sum(axis=0) + rotations[(first + 1 + np.arange(rest)) % levels].sum(axis=0)
    for repeat in sorted({first, last} - {0}):
        before, after = to_information(strength), to_information(strength + rotations[repeat % levels])
        strength = to_strength(before + share(repeat) * (after - before))
    return strength


def steps_needed(
    graph: Protograph, information: np.ndarray, start: float = 0.0, held: np.ndarray | float = 0.0
) -> float:
    """Steps after `start` that make the code decode. The arguments are those of `segment_strength`."""
    strength = np.empty(graph.schedule.size)

    def decodes(steps: float) -> bool:
        strength[graph.schedule] = segment_strength(graph, information, start, start + steps, held)
        return iterations_needed(graph.checks, strength, graph.iterations, capacity_table()[2]) < np.inf

    low, high = 0.0, float(graph.head)
    while not decodes(high):
        low, high = high, 2 * high
    while high - low > (graph.head + high) / 8000:
        middle = (low + high) / 2
        low, high = (low, middle) if decodes(middle) else (middle, high)
    return high
