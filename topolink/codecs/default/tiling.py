"""Transforms and networks a tile at a time, so that working memory stays small and all cores have work.

Coefficients are given as a `Field`, which makes any part of them on demand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from topolink import progress, threads

from . import transform
from .bases import Transform
from .sparse import DC_PLANE, Index
from .transform import COEFFICIENTS, COLOURS, DC, TOKEN

type Field = Callable[[Index], np.ndarray]  # each call gives a new float32 array

PROPOSAL_STEP = np.float32(1 / 32)  # proposals are near 1, and are kept in 8 bits
_WINDOW = 4  # tokens of an attention window. Tiles start at its multiples and share one with each neighbour.
_MOST_WINDOWS = 7  # a side, without the shared one


@dataclass(frozen=True)
class Tile:
    rows: slice  # of tokens
    columns: slice
    grid: tuple[int, int]  # of the whole picture

    @property
    def tokens(self) -> Index:
        return np.s_[:, self.rows, self.columns]

    @property
    def pixels(self) -> Index:
        return tuple(slice(TOKEN * span.start, TOKEN * span.stop) for span in (self.rows, self.columns))

    @property
    def seen(self) -> "Tile":
        """What a network sees of the picture, to propose for this tile."""
        return self.grown(_WINDOW // 2)

    def grown(self, by: int = 1) -> "Tile":
        """The lapped transform needs one token more on each side."""
        spans = zip((self.rows, self.columns), self.grid, strict=True)
        rows, columns = (slice(max(0, span.start - by), min(size, span.stop + by)) for span, size in spans)
        return Tile(rows, columns, self.grid)

    def within(self, outer: "Tile") -> "Tile":
        spans = ((self.rows, outer.rows.start), (self.columns, outer.columns.start))
        rows, columns = (slice(span.start - origin, span.stop - origin) for span, origin in spans)
        return Tile(rows, columns, self.grid)


def tiles(rows: int, columns: int) -> list[Tile]:
    return [Tile(*spans, (rows, columns)) for spans in product(_spans(rows), _spans(columns))]


def analyse(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, H, W, 3) uint8 -> (n, h, w, 768) DCT coefficients, and the (n, 3) uint8 means that they lack."""
    grid = transform.grid(*images.shape[1:3])
    coefficients = np.empty((len(images), *grid, COEFFICIENTS), np.float32)

    def fill(tile: Tile) -> None:
        wide = tile.grown()
        tokens = transform.to_tokens(transform.to_planes(images[:, *wide.pixels]))
        coefficients[tile.tokens] = tokens[tile.within(wide).tokens]

    threads.each(fill, tiles(*grid))
    means = (coefficients[..., DC].mean((1, 2), float) @ COLOURS / TOKEN).round()
    coefficients[..., DC] -= TOKEN * (means @ COLOURS.T)[:, None, None]
    coefficients[..., DC] = transform.dc_spectrum(coefficients[..., DC])
    return coefficients, means.astype(np.uint8)


def synthesis(axes: Transform, field: Field) -> Callable[[Tile], np.ndarray]:
    """Gives any tile's (n, 3, H, W) planes of the picture that has these coefficients."""
    dc = transform.dc_values(field(DC_PLANE))

    def planes(tile: Tile) -> np.ndarray:
        wide = tile.grown()
        tokens = field(wide.tokens)
        tokens[..., DC] = dc[wide.tokens]
        return axes[wide.tokens].synthesise(tokens)[..., *tile.within(wide).pixels]

    return planes


def picture(planes: Callable[[Tile], np.ndarray], means: np.ndarray, *shape: int) -> np.ndarray:
    """(H, W, 3) uint8."""
    image = np.empty((*shape, 3), np.uint8)
    threads.each(
        lambda tile: transform.to_pixels(planes(tile)[0], means[0], image[tile.pixels]),
        tiles(*transform.grid(*shape)),
    )
    return image


def proposals(propose: Callable[[Tile], np.ndarray], shape: tuple[int, ...], doing: str) -> np.ndarray:
    """(n, h, w, 768) int8, in units of `PROPOSAL_STEP`, from a proposal for all that each tile sees."""
    whole, dc = np.empty(shape, np.int8), np.empty((*shape[:3], 3), np.float32)

    def fill(tile: Tile) -> None:
        kept = propose(tile)[tile.within(tile.seen).tokens]
        dc[tile.tokens] = kept[..., DC]
        whole[tile.tokens] = _in_steps(kept)
        advance(1)

    with progress.task(doing, len(parts := tiles(*shape[1:3]))) as advance:
        threads.each(fill, parts)
    whole[..., DC] = _in_steps(transform.dc_spectrum(dc))
    return whole


def _in_steps(values: np.ndarray) -> np.ndarray:
    values *= 1 / PROPOSAL_STEP
    return np.rint(values, out=values).clip(-127, 127, out=values)


def _spans(length: int) -> list[slice]:
    """They meet in the middle of a window, which is where the shifted windows meet."""
    parts = threads.spans((length - 1) // _WINDOW, _MOST_WINDOWS)
    edges = [0, *(_WINDOW * part.start + _WINDOW // 2 for part in parts[1:]), length]
    return [slice(*ends) for ends in pairwise(edges)]
