"""The 3x3 window around a pixel, held as one bit per cell.

Images get a frame one pixel wide, so that every pixel has eight neighbours. The frame is
background. Pixels are numbered row by row in the framed image.
"""

import numpy as np

CELLS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 0), (0, 1), (1, -1), (1, 0), (1, 1))  # (dy, dx)
CENTRE = CELLS.index((0, 0))


def cell_steps(width: int) -> np.ndarray:
    """(9,) int64: what to add to a pixel's number to reach each cell of its window."""
    return np.array([dy * (width + 2) + dx for dy, dx in CELLS])


def foreground_windows(masks: np.ndarray) -> np.ndarray:
    """(N, pixels) uint16 from (N, H, W) bool: the foreground cells of each window."""
    count, height, width = masks.shape
    windows = np.zeros((count, height + 2, width + 2), np.uint16)
    for cell, (dy, dx) in enumerate(CELLS):
        windows[:, 1 - dy : 1 - dy + height, 1 - dx : 1 - dx + width] |= masks * np.uint16(1 << cell)
    return windows.reshape(count, -1)
