"""An array of coefficients that is mostly zero, and is made dense only a tile at a time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topolink.kernels import kernel

from .transform import AREA, COEFFICIENTS

type Index = tuple  # of an (n, h, w, 768) array: `DC_PLANE`, or slices of its first three axes

DC_PLANE = np.s_[..., ::AREA]
WHOLE = np.s_[:, :, :]


def positions(chosen: np.ndarray) -> np.ndarray:
    """The flat positions of an array's true values, in four bytes each."""
    return np.flatnonzero(chosen).astype(np.int32)


@dataclass(frozen=True)
class Sparse:
    shape: tuple[int, ...]  # (n, h, w, 768)
    where: np.ndarray  # flat `positions`, ascending
    values: np.ndarray  # float32

    def __getitem__(self, index: Index) -> np.ndarray:
        return self.over(None, index)

    def over(self, ground: np.ndarray | None, index: Index) -> np.ndarray:
        """`ground`, which is that part of another array, with these values in place of its own."""
        if index is DC_PLANE:
            ground = np.zeros((*self.shape[:3], 3), np.float32) if ground is None else ground
            ground.put(self.where[self._in_dc_plane] // AREA, self.values[self._in_dc_plane])
            return ground
        starts = np.arange(0, math.prod(self.shape), COEFFICIENTS, dtype=np.int32).reshape(self.shape[:3])[
            index
        ]
        ground = np.zeros((*starts.shape, COEFFICIENTS), np.float32) if ground is None else ground
        firsts = starts[..., 0].ravel()
        _fill(
            ground.reshape(len(firsts), -1), firsts, self.where.searchsorted(firsts), self.where, self.values
        )
        return ground

    @cached_property
    def _in_dc_plane(self) -> np.ndarray:
        return np.flatnonzero(self.where % AREA == 0)


@kernel
def _fill(
    rows: np.ndarray, firsts: np.ndarray, entries: np.ndarray, where: np.ndarray, values: np.ndarray
) -> None:
    for row in range(len(rows)):
        entry = entries[row]
        while entry < len(where) and where[entry] - firsts[row] < rows.shape[1]:
            rows[row, where[entry] - firsts[row]] = values[entry]
            entry += 1
