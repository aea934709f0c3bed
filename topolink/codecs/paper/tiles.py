"""An image as a batch of equal tiles, and the topological features of each."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from topolink import tda

THUMBNAIL = 32


@dataclass(frozen=True)
class Tiling:
    height: int
    width: int
    granule: int  # a tile's sides are multiples of it
    longest: int

    @property
    def grid(self) -> tuple[int, int]:
        return -(-self.height // self.longest), -(-self.width // self.longest)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The count of tiles, and their height and width."""
        rows, columns = self.grid
        tall, wide = (
            -(-side // (count * self.granule)) for side, count in ((self.height, rows), (self.width, columns))
        )
        return rows * columns, tall * self.granule, wide * self.granule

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


def thumbnails(tiles: np.ndarray) -> np.ndarray:
    """(n, 32, 32, 3): the size that the paper's filtrations are laid out for."""
    if tiles.shape[1:3] == (THUMBNAIL, THUMBNAIL):
        return tiles
    return np.stack(
        [
            np.asarray(Image.fromarray(tile).resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX))
            for tile in tiles
        ]
    )


@dataclass(frozen=True)
class Topology:
    """The TDA encoder: chosen features, each brought to mean 0 and deviation 1 over the training images."""

    indices: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, tiles: np.ndarray, count: int) -> "Topology":
        table = tda.features(thumbnails(tiles if count else tiles[:1]))
        indices = tda.least_correlated(table, count) if 0 < count < table.shape[1] else np.arange(count)
        squeezed = np.arcsinh(table[:, indices])
        return cls(indices, squeezed.mean(0), np.maximum(squeezed.std(0), 0.05))

    @classmethod
    def of(cls, tables: Mapping[str, np.ndarray]) -> "Topology":
        return cls(tables["indices"], tables["means"], tables["deviations"])

    def __call__(self, tiles: np.ndarray) -> np.ndarray:
        """(n, features) float32."""
        table = np.arcsinh(tda.features(thumbnails(tiles), self.indices))
        return ((table - self.means) / self.deviations).astype(np.float32)
