"""The topological features of each tile."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from topolink import tda

THUMBNAIL = 32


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
