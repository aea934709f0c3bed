"""Trellis-coded quantisation (Marcellin and Fischer, 1990), with the two quantisers of H.266.

Quantiser 0 has the even points of a lattice; quantiser 1 has the odd ones, and zero. A state's lowest bit
names its quantiser, and each index's parity leads to the next state. With one state it is a scalar quantiser.
"""

import numpy as np

from topolink.kernels import kernel

SCALAR = np.zeros((1, 2), np.int32)
_SEARCHED_AT_ONCE = 4096  # values; it bounds the memory of the Viterbi search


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
    return _viterbi(values.astype(np.float32), rank, source, subset, penalty)


@kernel
def _viterbi(
    values: np.ndarray, rank: np.ndarray, source: np.ndarray, subset: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    states, start = source.shape[1], 0
    indices, quantisers = np.zeros(len(values), np.int32), np.zeros(len(values), np.int32)
    branch = np.zeros((_SEARCHED_AT_ONCE, states), np.uint8)
    nearest, error = np.zeros((_SEARCHED_AT_ONCE, 4), np.int32), np.zeros(4, np.float32)
    for first in range(0, len(values), _SEARCHED_AT_ONCE):
        count = min(_SEARCHED_AT_ONCE, len(values) - first)
        cost, after = np.full(states, np.inf, np.float32), np.empty(states, np.float32)
        cost[start] = 0
        for step in range(count):
            value = abs(values[first + step])
            error[:] = np.inf
            for quantiser in range(2):
                below = int(value + quantiser) // 2
                for size in (below, below + 1):
                    tried = (value - max(2 * size - quantiser, 0)) ** 2
                    tried += penalty[rank[first + step], quantiser, min(size, penalty.shape[2] - 1)]
                    error[2 * quantiser + size % 2], nearest[step, 2 * quantiser + size % 2] = tried, size
            for state in range(states):
                one = cost[source[0, state]] + error[subset[0, state]]
                other = cost[source[1, state]] + error[subset[1, state]]
                after[state], branch[step, state] = min(one, other), other < one
            cost, after = after, cost
        start = state = int(cost.argmin())
        for step in range(count - 1, -1, -1):
            taken = subset[branch[step, state], state]
            indices[first + step] = nearest[step, taken] * (-1 if values[first + step] < 0 else 1)
            quantisers[first + step], state = taken // 2, source[branch[step, state], state]
    return indices, quantisers
