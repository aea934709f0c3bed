"""Choose the cyclic shifts that lift a protograph to any size. Integers only, so both ends agree."""

import numpy as np

from topolink.kernels import kernel

FOUR_CYCLE_COST = 256  # Relative to a 6-cycle through columns of the same degrees.


@kernel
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

    # Walks of two edges between columns: `steps[a, b, :count[a, b]]` holds their offsets.
    steps = np.zeros((columns, columns, rows), np.int64)
    count = np.zeros((columns, columns), np.int64)
    weight = 1 + 64 // checks[: rows // 3 + core_rows].sum(axis=0)
    cost = np.zeros(size, np.int64)
    state = 1
    for row in range(rows):
        for column in range(columns):
            if not checks[row, column] or shifts[row, column] >= 0:
                continue
            cost[:] = 0
            for start in np.nonzero(shifts[row] >= 0)[0]:
                for step in steps[start, column, : count[start, column]]:
                    cost[(shifts[row, start] + step) % size] += FOUR_CYCLE_COST * weight[start] * 16
                for via in range(columns):
                    for first in steps[start, via, : min(count[start, via], 6)]:
                        for second in steps[via, column, : min(count[via, column], 6)]:
                            cost[(shifts[row, start] + first + second) % size] += weight[start] * weight[via]
            state = state * 48271 % 2147483647
            cheapest = np.nonzero(cost == cost.min())[0]
            shifts[row, column] = cheapest[state % cheapest.size]
        for a in range(columns):
            for b in range(columns):
                if a != b and checks[row, a] and checks[row, b]:
                    steps[a, b, count[a, b]] = shifts[row, b] - shifts[row, a]
                    count[a, b] += 1
    return shifts
