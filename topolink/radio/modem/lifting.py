"""Choose the cyclic shifts that lift a protograph to any size. Integers only, so both ends agree."""

import numpy as np

from topolink.kernels import kernel

FOUR_CYCLE_COST = 256  # Relative to a 6-cycle through columns of the same degrees.


def choose_shifts(checks: np.ndarray, core_rows: int, size: int) -> np.ndarray:
    """Give each edge in turn the shift that closes the fewest short cycles through weak columns.

    Returns:
        Shaped like `checks`, -1 where there is no edge. Check z of a row reads bit (z + shift) % size.
    """
    rows, columns = checks.shape
    first_parity = columns - core_rows
    shifts = np.full((rows, columns), -1)
    for row in range(core_rows):  # The core rows sum to the first parity column, which the encoder relies on.
        for column in range(first_parity, columns):
            if checks[row, column]:
                shifts[row, column] = column == first_parity and row in (0, core_rows - 1)

    steps, count = np.zeros((columns, columns, rows), np.int64), np.zeros((columns, columns), np.int64)
    weight = 1 + 64 // checks[: rows // 3 + core_rows].sum(axis=0, dtype=np.int64).clip(1)
    _choose(shifts, checks, weight, steps, count, np.zeros(size, np.int64))
    return shifts


@kernel
def _choose(
    shifts: np.ndarray,
    checks: np.ndarray,
    weight: np.ndarray,
    steps: np.ndarray,
    count: np.ndarray,
    cost: np.ndarray,
) -> None:
    """`steps[a, b, :count[a, b]]` gathers the offsets of the walks of two edges between columns."""
    (rows, columns), size, state = checks.shape, len(cost), 1
    for row in range(rows):
        for column in range(columns):
            if not checks[row, column] or shifts[row, column] >= 0:
                continue
            cost[:] = 0
            for start in range(columns):
                shift = shifts[row, start]
                if shift < 0:
                    continue
                for walk in range(count[start, column]):
                    cost[(shift + steps[start, column, walk]) % size] += FOUR_CYCLE_COST * weight[start] * 16
                for via in range(columns):
                    for first in range(min(count[start, via], 6)):
                        for second in range(min(count[via, column], 6)):
                            offset = steps[start, via, first] + steps[via, column, second]
                            cost[(shift + offset) % size] += weight[start] * weight[via]
            state = state * 48271 % 2147483647
            shifts[row, column] = _one_of_the_least(cost, state)
        for a in range(columns):
            for b in range(columns):
                if a != b and checks[row, a] and checks[row, b]:
                    steps[a, b, count[a, b]] = shifts[row, b] - shifts[row, a]
                    count[a, b] += 1


@kernel
def _one_of_the_least(cost: np.ndarray, choice: int) -> int:
    """This overwrites the costs."""
    least, ties = cost[0], 0
    for place in range(len(cost)):
        if cost[place] <= least:
            least, ties = cost[place], ties * (cost[place] == least) + 1
            cost[ties - 1] = place
    return cost[choice % ties]
