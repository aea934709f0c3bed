"""The tokens' bases in PyTorch: one batched product, since a GPU is slow to start many small ones."""

import numpy as np
import torch
from torch import Tensor

from topolink.codecs.default import transform
from topolink.codecs.default.bases import AREA, MIRRORINGS, SIGNS, Bases
from topolink.codecs.default.transform import DC

_CHUNK = 16  # tokens that share one basis in the product


def basis_matrices(bases: Bases, device: torch.device) -> Tensor:
    """The identity, then each basis."""
    return torch.from_numpy(np.r_[np.eye(AREA, dtype=np.float32)[None], bases.matrices]).to(device)


class Rotation:
    """The codec's whole transform, the DC plane's included, with gradients."""

    def __init__(self, matrices: Tensor, basis_indices: np.ndarray, colours: Tensor) -> None:
        """`colours` is (n, h, w, 2, 3, 3): each token's rotation of its DC values, and of the others."""
        self._colours = colours.reshape(-1, 2, 3, 3)
        flat = basis_indices.ravel()
        basis, order = flat // MIRRORINGS + 1, np.argsort(flat, kind="stable")
        counts = np.bincount(basis)
        chunks = -(-counts // _CHUNK)
        padding = chunks * _CHUNK - counts
        place, tokens = np.empty(len(flat), int), np.zeros(chunks.sum() * _CHUNK, int)
        place[order] = np.arange(len(flat)) + (padding.cumsum() - padding)[basis[order]]
        tokens[place] = np.arange(len(flat))
        self._place, self._tokens, of_chunk, mirrorings, signs = (
            torch.from_numpy(each).to(matrices.device)
            for each in (
                place,
                tokens,
                np.arange(len(chunks)).repeat(chunks),
                flat.clip(0).astype(int) % MIRRORINGS,
                SIGNS,
            )
        )
        self._matrices, self._signs = matrices[of_chunk], signs[mirrorings]

    def analyse(self, planes: Tensor) -> Tensor:
        plain = transform.to_tokens(planes, torch)
        plain[..., DC] = transform.dc_spectrum(plain[..., DC], torch)
        tokens = _recoloured(plain.reshape(-1, 3, AREA), self._colours) * self._signs
        return self._product(tokens, self._matrices.mT).reshape(plain.shape)

    def synthesise(self, coefficients: Tensor) -> Tensor:
        tokens = self._product(coefficients.reshape(-1, 3, AREA), self._matrices) * self._signs
        plain = _recoloured(tokens, self._colours.mT).reshape(coefficients.shape)
        plain[..., DC] = transform.dc_values(plain[..., DC], torch)
        return transform.from_tokens(plain, torch)

    def _product(self, tokens: Tensor, matrices: Tensor) -> Tensor:
        chunks = tokens.index_select(0, self._tokens).reshape(-1, 3 * _CHUNK, AREA)
        return (chunks @ matrices).reshape(-1, 3, AREA).index_select(0, self._place)


def _recoloured(tokens: Tensor, colours: Tensor) -> Tensor:
    result = colours[:, 1] @ tokens
    result[..., 0] = (colours[:, 0] * tokens[:, None, :, 0]).sum(2)
    return result
