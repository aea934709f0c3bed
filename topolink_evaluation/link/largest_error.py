"""Probes without topology, to show what the topology adds."""

from collections.abc import Iterator

import numpy as np

from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform
from topolink.detectors.probes import Probes
from topolink.tda.feature_distance import TILE, largest_errors, tile_of


class PixelProbes(Probes):
    """Plans by each tile's largest pixel error, which bounds its distance, and probes its worst pixels."""

    def distances(self, original: np.ndarray, foreseen: np.ndarray, least: np.ndarray) -> np.ndarray:
        return np.maximum(largest_errors(original, foreseen, TILE).max(2), least)

    def find(
        self, original: np.ndarray, foreseen: np.ndarray, tile: int, threshold: float, distance: float
    ) -> Iterator[tuple]:
        """(tile, row, column, channel, value) of each pixel above the threshold, the worst first."""
        wanted = tile_of(original, tile).astype(int)
        errors = abs(wanted - tile_of(foreseen, tile))
        while errors.max() > threshold:
            row, column, _ = worst = np.unravel_index(errors.argmax(), errors.shape)
            yield tile, *worst, round(wanted[worst] / self.step)
            errors[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2] = 0  # they fail together

    def measure(self, picture: np.ndarray, tile: int, *where: int) -> float:
        return float(tile_of(picture, tile)[where])

    def write(self, fields: np.ndarray, coder: RangeEncoder) -> None:
        for field, size in zip(fields, self._field_sizes, strict=True):
            coder.encode(field, Uniform(size))

    def read(self, coder: RangeDecoder, count: int) -> list[np.ndarray]:
        return [coder.decode(Uniform(size), count) for size in self._field_sizes]

    @property
    def _field_sizes(self) -> tuple[int, ...]:
        return TILE, TILE, 3, round(255 / self.step) + 1
