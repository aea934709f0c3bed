"""A network's proposal for a large image, a tile at a time, so that its working memory stays small."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from . import transform
from .bases import Transform
from .transform import DC, TOKEN

_MOST_TOKENS = 64 * 64  # of an image that is not tiled
_TILE = 40  # tokens
_MARGIN = 4  # tokens of context: one attention window, so that a tile's windows are the image's


@dataclass(frozen=True)
class Tile:
    """Cuts its part out of the image's arrays. With no spans it is the whole image."""

    spans: tuple[slice, ...] = ()

    def tokens(self, array: np.ndarray) -> np.ndarray:
        return array[:, *self.spans]

    def axes(self, axes: Transform) -> Transform:
        return axes[:, *self.spans]

    def pixels(self, planes: np.ndarray) -> np.ndarray:
        return planes[:, :, *(slice(TOKEN * span.start, TOKEN * span.stop) for span in self.spans)]

    def picture(self, *factors: np.ndarray) -> np.ndarray:
        """The tile's part of a product of coefficients, as a picture of its own. Only its border differs."""
        part = reduce(np.multiply, map(self.tokens, factors), np.ones(1, np.float32))
        if self.spans:
            dc = reduce(np.multiply, (factor[..., DC] for factor in factors))
            part[..., DC] = transform.crop_dc(dc, *self.spans)
        return part


def by_tiles(propose: Callable[[Tile], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """(n, h, w, 768) coefficients of the image, from those of each tile as a picture of its own."""
    _, rows, columns, _ = shape
    if rows * columns <= _MOST_TOKENS:
        return propose(Tile())
    whole = np.empty(shape, np.float16)  # proposals are near 1, and need no more
    for axes in product(_spans(rows), _spans(columns)):
        seen, kept, placed = zip(*axes, strict=True)
        whole[:, *placed] = transform.scatter_dc(propose(Tile(seen)))[:, *kept]
    return transform.gather_dc(whole)


def _spans(length: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along one axis: the tokens it sees, which of those it keeps, and where they belong."""
    spans = []
    for start in range(0, length, _TILE):
        first, stop = max(0, start - _MARGIN), min(length, start + _TILE)
        spans.append((slice(first, stop + _MARGIN), slice(start - first, stop - first), slice(start, stop)))
    return spans
