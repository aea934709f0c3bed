"""The orthogonal transform: opponent colours, a lapped 16x16 DCT, and a DCT over the DC plane.

`xp` is the array module, so serving (numpy) and training (torch) run the same code.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from topolink.codecs.base import TOKEN

AREA = TOKEN * TOKEN
COEFFICIENTS = 3 * AREA
DC = slice(0, COEFFICIENTS, AREA)
TOKENS_AT_ONCE = 768  # in each part of a pass over all tokens
_OVERLAP = 4
_LAPPED, _INTERIOR = (
    2 * _OVERLAP,
    slice(TOKEN - _OVERLAP, -_OVERLAP),
)  # samples at an edge; all from the first edge
COLOURS = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


@lru_cache(maxsize=16)
def dct(size: int) -> np.ndarray:
    basis = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return (basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32)


@lru_cache(maxsize=1)
def _lap() -> np.ndarray:
    """The pre-filter across a token edge (Tran, Liang and Tu, 2003)."""
    half = np.arange(_OVERLAP) + 0.5
    dct4 = np.cos(np.pi * np.outer(half, half) / _OVERLAP) * np.sqrt(2 / _OVERLAP)
    same, mirror = np.eye(_OVERLAP), np.eye(_OVERLAP)[::-1]
    butterfly = np.block([[same, mirror], [mirror, -same]])
    rotation = np.eye(2 * _OVERLAP)
    rotation[_OVERLAP:, _OVERLAP:] = mirror @ dct(_OVERLAP).T @ dct4 @ mirror
    return (butterfly @ rotation @ butterfly / 2).astype(np.float32)


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of tokens that cover an image."""
    return -(-height // TOKEN), -(-width // TOKEN)


def to_planes(images: np.ndarray) -> np.ndarray:
    """(n, H, W, 3) uint8 -> (n, 3, H', W') opponent colours, padded to whole tokens."""
    count, height, width, _ = images.shape
    padding = ((0, 0), (0, 0), (0, -height % TOKEN), (0, -width % TOKEN))
    rgb = np.pad(images.transpose(0, 3, 1, 2), padding, mode="edge").astype(np.float32, order="C")
    return (COLOURS @ rgb.reshape(count, 3, -1)).reshape(rgb.shape)


def to_pixels(planes: np.ndarray, means: np.ndarray, image: np.ndarray) -> None:
    """Fill an (H, W, 3) uint8 image from (3, H', W') planes that lack these means."""
    rgb = COLOURS.T @ planes[:, : len(image), : image.shape[1]].reshape(3, -1)
    rgb += means[:, None] + np.float32(0.5)
    for channel, values in enumerate(rgb.clip(0, 255, out=rgb)):
        image[..., channel] = values.reshape(image.shape[:2])


def to_tokens(planes: Any, xp: Any = np) -> Any:
    """(n, 3, 16 h, 16 w) planes -> (n, h, w, 768) coefficients, with each token's own DC values."""
    count, _, height, width = planes.shape
    rows, columns = grid(height, width)
    blocks = _along(_down(_across_edges(planes * 1, _lap(), xp), dct(TOKEN), xp), dct(TOKEN), xp)
    tokens = xp.moveaxis(blocks.reshape(count, 3, rows, TOKEN, columns, TOKEN), (2, 4), (1, 2))
    return tokens.reshape(count, rows, columns, COEFFICIENTS)


def from_tokens(tokens: Any, xp: Any = np) -> Any:
    count, rows, columns, _ = tokens.shape
    blocks = xp.moveaxis(tokens.reshape(count, rows, columns, 3, TOKEN, TOKEN), (1, 2), (2, 4))
    blocks = blocks.reshape(count, 3, rows * TOKEN, columns * TOKEN)
    return _across_edges(_along(_down(blocks, dct(TOKEN).T, xp), dct(TOKEN).T, xp), _lap().T, xp)


def dc_spectrum(values: Any, xp: Any = np) -> Any:
    """The DCT of the tokens' (n, h, w, 3) DC values. It takes their places among the coefficients."""
    return _dc_plane(values, dct(values.shape[1]), dct(values.shape[2]), xp)


def dc_values(spectrum: Any, xp: Any = np) -> Any:
    return _dc_plane(spectrum, dct(spectrum.shape[1]).T, dct(spectrum.shape[2]).T, xp)


def _down(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    strips = planes.reshape(-1, TOKEN, planes.shape[-1])
    return (xp.asarray(matrix, device=planes.device) @ strips).reshape(planes.shape)


def _along(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    return (planes.reshape(-1, TOKEN) @ xp.asarray(matrix.T.copy(), device=planes.device)).reshape(
        planes.shape
    )


def _across_edges(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    """Filter, in place, the samples on both sides of each edge between tokens."""
    count, _, height, width = planes.shape
    left, right = (xp.asarray(each.copy(), device=planes.device) for each in (matrix, matrix.T))
    down = planes[:, :, _INTERIOR].reshape(count, 3, height // TOKEN - 1, TOKEN, width)[..., :_LAPPED, :]
    down[...] = left @ down
    along = planes[..., _INTERIOR].reshape(count, 3, height, width // TOKEN - 1, TOKEN)[..., :_LAPPED]
    along[...] = along @ right
    return planes


def _dc_plane(plane: Any, down: np.ndarray, along: np.ndarray, xp: Any) -> Any:
    left, right = (xp.asarray(matrix, device=plane.device) for matrix in (down, along.T))
    return xp.moveaxis(left @ (xp.moveaxis(plane, 3, 1) * 1) @ right, 1, 3)
