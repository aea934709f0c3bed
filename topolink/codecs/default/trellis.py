"""Trellis-coded quantisation (Marcellin and Fischer, 1990), with the two quantisers of H.266.

Quantiser 0 has the even points of a lattice; quantiser 1 has the odd ones, and zero. A state's lowest bit
names its quantiser, and each index's parity leads to the next state. With one state it is a scalar quantiser.
"""

import numpy as np

from topolink import threads
from topolink.kernels import kernel

SCALAR = np.zeros((1, 2), np.int32)
_SEARCHED_AT_ONCE = 16_384  # values; it bounds the memory of the Viterbi search


def ungerboeck(feedback: int, forward: int) -> np.ndarray:
    """(states, 2) successors of the rate-1/2 code with these parity-check polynomials."""
    state, parity = np.ogrid[: 1 << feedback.bit_length() - 1, :2]
    return ((state ^ feedback * (state & 1) ^ forward * parity) >> 1).astype(np.int32)


def points(indices: np.ndarray, quantisers: np.ndarray) -> np.ndarray:
    return 2 * indices - np.sign(indices) * quantisers


def search(
    values: np.ndarray, rank: np.ndarray, successors: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The indices, and each one's quantiser, with the least sum of squared error and penalty.

    Args:
        values: (n,) in units of the lattice.
        rank: (n,) the row of `penalty` for each.
        successors: (states, 2).
        penalty: (ranks, 2, sizes) by quantiser and by the size of the index.
    """
    state, parity = np.divmod(np.argsort(successors, axis=None, kind="stable").reshape(-1, 2).T, 2)
    source, subset = (np.ascontiguousarray(each, np.uint16) for each in (state, 2 * (state & 1) + parity))
    values, found = values.astype(np.float32), np.zeros((2, len(values)), np.int32)

    def viterbi(some: slice) -> None:
        count, costs = len(values[some]), np.full((2, len(successors)), np.inf, np.float32)
        nearest, errors = np.empty((count, 4), np.int32), np.full((count, 4), np.inf, np.float32)
        branch, costs[0, 0] = np.empty((count, len(successors)), np.uint8), 0
        _advance(values[some], rank[some], penalty, source, subset, nearest, errors, costs, branch)
        end = 0 if some.stop < len(values) else int(costs[count % 2].argmin())
        _trace(end, branch, source, subset, nearest, found[0, some], found[1, some])

    # Each part but the last ends in the first state, where the next begins. So they need not wait in turn.
    threads.each(viterbi, threads.spans(len(values), _SEARCHED_AT_ONCE))
    return np.where(values < 0, -found[0], found[0]), found[1]


@kernel
def _advance(
    values: np.ndarray,
    rank: np.ndarray,
    penalty: np.ndarray,
    source: np.ndarray,
    subset: np.ndarray,
    nearest: np.ndarray,
    errors: np.ndarray,
    costs: np.ndarray,
    branch: np.ndarray,
) -> None:
    """For each value: every subset's nearest size, and every state's better branch. Costs take turns."""
    for step in range(len(values)):
        value, error, cost, after = abs(values[step]), errors[step], costs[step % 2], costs[1 - step % 2]
        for quantiser in range(2):
            below = int(value + quantiser) // 2
            for size in (below, below + 1):
                miss = value - max(2 * size - quantiser, 0)
                tried = miss * miss + penalty[rank[step], quantiser, min(size, penalty.shape[2] - 1)]
                error[2 * quantiser + size % 2], nearest[step, 2 * quantiser + size % 2] = tried, size
        for state in range(len(cost)):
            one = cost[source[0, state]] + error[subset[0, state]]
            other = cost[source[1, state]] + error[subset[1, state]]
            after[state], branch[step, state] = min(one, other), other < one


@kernel
def _trace(
    state: int,
    branch: np.ndarray,
    source: np.ndarray,
    subset: np.ndarray,
    nearest: np.ndarray,
    sizes: np.ndarray,
    quantisers: np.ndarray,
) -> None:
    for step in range(len(sizes) - 1, -1, -1):
        taken = subset[branch[step, state], state]
        sizes[step], quantisers[step] = nearest[step, taken], taken // 2
        state = source[branch[step, state], state]
