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
_OVERLAP = 4
_INTERIOR = slice(TOKEN // 2, -TOKEN // 2)
COLOURS = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


@lru_cache(maxsize=16)
def dct(size: int) -> np.ndarray:
    basis = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return (basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32)


@lru_cache(maxsize=1)
def _lap() -> np.ndarray:
    """The pre-filter across a token edge (Tran, Liang and Tu, 2003), centred in 16 samples."""
    half = np.arange(_OVERLAP) + 0.5
    dct4 = np.cos(np.pi * np.outer(half, half) / _OVERLAP) * np.sqrt(2 / _OVERLAP)
    same, mirror = np.eye(_OVERLAP), np.eye(_OVERLAP)[::-1]
    butterfly = np.block([[same, mirror], [mirror, -same]])
    rotation = np.eye(2 * _OVERLAP)
    rotation[_OVERLAP:, _OVERLAP:] = mirror @ dct(_OVERLAP).T @ dct4 @ mirror
    matrix, centre = np.eye(TOKEN, dtype=np.float32), slice(TOKEN // 2 - _OVERLAP, TOKEN // 2 + _OVERLAP)
    matrix[centre, centre] = butterfly @ rotation @ butterfly / 2
    return matrix


def grid(height: int, width: int) -> tuple[int, int]:
    """Rows and columns of tokens that cover an image."""
    return -(-height // TOKEN), -(-width // TOKEN)


def to_planes(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pad (n, H, W, 3) uint8 to whole tokens; return (n, 3, H', W') planes and the (n, 3) means removed."""
    count, height, width, _ = images.shape
    padding = ((0, 0), (0, 0), (0, -height % TOKEN), (0, -width % TOKEN))
    rgb = np.pad(images.transpose(0, 3, 1, 2), padding, mode="edge").astype(np.float32, order="C")
    means = rgb.mean((2, 3)).round()
    rgb -= means[..., None, None]
    return (COLOURS @ rgb.reshape(count, 3, -1)).reshape(rgb.shape), means.astype(np.uint8)


def to_images(planes: np.ndarray, means: np.ndarray, height: int, width: int) -> np.ndarray:
    """Undo `to_planes`."""
    rgb = COLOURS.T @ planes.reshape(len(planes), 3, -1)
    rgb += means[..., None] + np.float32(0.5)
    rgb = np.clip(rgb, 0, 255, out=rgb).astype(np.uint8).reshape(planes.shape)
    return np.stack([rgb[:, channel, :height, :width] for channel in range(3)], -1)


def analyse(planes: Any, xp: Any = np) -> Any:
    """(n, 3, 16 h, 16 w) planes -> (n, h, w, 768) coefficients."""
    count, _, height, width = planes.shape
    rows, columns = grid(height, width)
    blocks = _along(_down(_across_edges(planes * 1, _lap(), xp), dct(TOKEN), xp), dct(TOKEN), xp)
    tokens = xp.moveaxis(blocks.reshape(count, 3, rows, TOKEN, columns, TOKEN), (2, 4), (1, 2))
    return gather_dc(tokens.reshape(count, rows, columns, COEFFICIENTS), xp)


def synthesise(coefficients: Any, xp: Any = np) -> Any:
    """Undo `analyse`. This overwrites the coefficients."""
    count, rows, columns, _ = coefficients.shape
    tokens = scatter_dc(coefficients, xp)
    del coefficients  # each step frees the array before it
    blocks = xp.moveaxis(tokens.reshape(count, rows, columns, 3, TOKEN, TOKEN), (1, 2), (2, 4))
    blocks = blocks.reshape(count, 3, rows * TOKEN, columns * TOKEN)
    del tokens
    blocks = _down(blocks, dct(TOKEN).T, xp)
    blocks = _along(blocks, dct(TOKEN).T, xp)
    return _across_edges(blocks, _lap().T, xp)


def gather_dc(tokens: Any, xp: Any = np) -> Any:
    """In place: replace the tokens' DC values by the DCT of their plane."""
    tokens[..., DC] = _dc_plane(tokens[..., DC], dct(tokens.shape[1]), dct(tokens.shape[2]), xp)
    return tokens


def scatter_dc(tokens: Any, xp: Any = np) -> Any:
    """Undo `gather_dc`."""
    tokens[..., DC] = _dc_plane(tokens[..., DC], dct(tokens.shape[1]).T, dct(tokens.shape[2]).T, xp)
    return tokens


def crop_dc(dc: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """From an image's (n, h, w, 3) DC coefficients, those of some tokens as a picture of their own."""
    down, along = (dct(whole).T[span] for whole, span in zip(dc.shape[1:3], (rows, columns), strict=True))
    return _dc_plane(dc, dct(len(down)) @ down, dct(len(along)) @ along, np)


def _down(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    strips = planes.reshape(*planes.shape[:2], -1, TOKEN, planes.shape[-1])
    return (xp.asarray(matrix, device=planes.device) @ strips).reshape(planes.shape)


def _along(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    runs = planes.reshape(*planes.shape[:3], -1, TOKEN)
    return (runs @ xp.asarray(matrix.T.copy(), device=planes.device)).reshape(planes.shape)


def _across_edges(planes: Any, matrix: np.ndarray, xp: Any) -> Any:
    """Filter, in place, the samples on both sides of each edge between tokens."""
    if planes.shape[2] > TOKEN:
        planes[:, :, _INTERIOR] = _down(planes[:, :, _INTERIOR], matrix, xp)
    if planes.shape[3] > TOKEN:
        planes[..., _INTERIOR] = _along(planes[..., _INTERIOR], matrix, xp)
    return planes


def _dc_plane(plane: Any, down: np.ndarray, along: np.ndarray, xp: Any) -> Any:
    left, right = (xp.asarray(matrix, device=plane.device) for matrix in (down, along.T))
    return xp.moveaxis(left @ (xp.moveaxis(plane, 3, 1) * 1) @ right, 1, 3)
