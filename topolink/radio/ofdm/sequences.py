"""Pseudo-random sequences that are the same in every release: the output of SHAKE128 for a label."""

import hashlib

import numpy as np

_QUARTER_TURNS = np.array([1, 1j, -1, -1j], np.complex64)


def integers(label: str, count: int) -> np.ndarray:
    """(count,) uint32."""
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(4 * count), "<u4")


def phases(label: str, count: int) -> np.ndarray:
    """(count,) complex64 of 1, j, -1 and -j."""
    return _QUARTER_TURNS[integers(label, count) % 4]
