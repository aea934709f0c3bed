"""An image as a batch of equal tiles."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Tiling:
    height: int
    width: int
    granule: int | tuple[int, int]  # a tile's sides are multiples of it
    longest: int | tuple[int, int]

    @property
    def grid(self) -> tuple[int, int]:
        rows, columns = (-(-np.array([self.height, self.width]) // self.longest)).tolist()
        return rows, columns

    @property
    def shape(self) -> tuple[int, int, int]:
        """The count of tiles, and their height and width."""
        (rows, columns), granule = self.grid, np.asarray(self.granule)
        tall, wide = (-(-np.array([self.height, self.width]) // (self.grid * granule)) * granule).tolist()
        return rows * columns, tall, wide

    def cut(self, image: np.ndarray) -> np.ndarray:
        (rows, columns), (_, tall, wide) = self.grid, self.shape
        padded = np.pad(
            image, ((0, rows * tall - self.height), (0, columns * wide - self.width), (0, 0)), "edge"
        )
        return padded.reshape(rows, tall, columns, wide, 3).swapaxes(1, 2).reshape(-1, tall, wide, 3)

    def join(self, tiles: np.ndarray) -> np.ndarray:
        (rows, columns), (_, tall, wide) = self.grid, self.shape
        padded = tiles.reshape(rows, columns, tall, wide, 3).swapaxes(1, 2).reshape(rows * tall, -1, 3)
        return np.ascontiguousarray(padded[: self.height, : self.width])
