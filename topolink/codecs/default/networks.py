"""Running an exported network on an image of any size, a tile at a time."""

from itertools import product

import numpy as np

from topolink.models import Model

from .transform import TOKEN

_TILE = 64  # tokens
_MARGIN = 8  # tokens of context: two attention windows, so that a tile's windows are the image's


class TiledNetwork:
    """A `refine.Network` whose working memory does not grow with the image."""

    def __init__(self, model: Model, graph: str) -> None:
        self._model, self._graph = model, graph

    def __call__(
        self, pictures: np.ndarray, value: np.ndarray, spread: np.ndarray, trust: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        count, rows, columns, _ = value.shape
        if rows * columns <= (_TILE + 2 * _MARGIN) ** 2:
            pixels, coefficients = self._model.run(self._graph, pictures, value, spread, trust)
            return pixels, coefficients
        pixels, coefficients = np.empty((count, 3, *pictures.shape[2:]), np.float32), np.empty_like(value)
        for tile in product(_spans(rows), _spans(columns)):
            seen, kept, placed = zip(*tile, strict=True)
            states = (state[:, *seen] for state in (value, spread, trust))
            tile_pixels, tile_coefficients = self._model.run(self._graph, pictures[_in_pixels(seen)], *states)
            pixels[_in_pixels(placed)] = tile_pixels[_in_pixels(kept)]
            coefficients[:, *placed] = tile_coefficients[:, *kept]
        return pixels, coefficients


def _spans(length: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along one axis: the tokens it sees, which of those it keeps, and where they belong."""
    spans = []
    for start in range(0, length, _TILE):
        first, stop = max(0, start - _MARGIN), min(length, start + _TILE)
        spans.append((slice(first, stop + _MARGIN), slice(start - first, stop - first), slice(start, stop)))
    return spans


def _in_pixels(spans: tuple[slice, ...]) -> tuple[slice, ...]:
    return slice(None), slice(None), *(slice(TOKEN * span.start, TOKEN * span.stop) for span in spans)
