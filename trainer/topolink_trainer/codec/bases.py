"""Fitting the default codec's bases: hard EM for a mixture of Gaussians with full covariances."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch.nn import functional

from topolink.codecs.default import transform
from topolink.codecs.default.bases import AREA, MIRRORINGS, SCALES, SIGNS, Bases

_FLOOR = 25.0
_ROUNDS, _WHOLE_ROUNDS = 16, 3  # the last ones see every token, the others a fifth
_TYPICAL_ENERGY = 300 * AREA  # of a token at scale 1
_PRIOR_TOKENS = 150  # a basis with few tokens stays near the DCT
_AT_ONCE = 4096


def fit_bases(luma: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Matrices and variances for shuffled (n, AREA) tokens: the DCT itself, then `count` bases."""
    seen = luma[: len(luma) // 5 + 1]
    basis_indices, scales = _first_indices(seen, count + 1), np.square(seen).sum(1) / _TYPICAL_ENERGY
    for left in reversed(range(_ROUNDS)):
        matrices, variances = _diagonalise(seen, basis_indices, scales, count + 1)
        seen = luma if left < _WHOLE_ROUNDS else luma[left % 5 :: 5]
        basis_indices, scales = likeliest_indices(Bases(matrices, variances), seen)
    matrices, variances = _diagonalise(seen, basis_indices, scales, count + 1)
    for matrix, variance in zip(matrices, variances, strict=True):
        _, order = linear_sum_assignment(np.square(matrix.T), maximize=True)  # so that bands keep their sense
        matrix[:], variance[:] = matrix[order], variance[order]
    return matrices.astype(np.float16), variances


def likeliest_indices(bases: Bases, luma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each token's basis index and scale."""
    parts = np.array_split(luma, len(luma) // _AT_ONCE + 1)
    misfits = (bases.rough_misfit(part, _FLOOR) for part in parts)
    best = [misfit.reshape(len(misfit) * len(SCALES), -1).argmin(0) for misfit in misfits]
    basis_indices, scales = np.divmod(np.concatenate(best), len(SCALES))
    return basis_indices, SCALES[scales]


def _first_indices(luma: np.ndarray, count: int) -> np.ndarray:
    """Clusters by where a token's edges lie and which way they run. From a random start, most bases die."""
    tokens = np.zeros((len(luma), 1, 1, transform.COEFFICIENTS), np.float32)
    looks = []
    for signs in SIGNS:
        tokens[:, 0, 0, :AREA] = luma * signs
        down, along = torch.gradient(torch.from_numpy(transform.from_tokens(tokens)[:, 0]), dim=(1, 2))
        moments = torch.stack([along**2 + down**2, along**2 - down**2, 2 * along * down], 1)
        regions = functional.adaptive_avg_pool2d(moments, 3)
        looks.append(regions.flatten(1) / (regions[:, 0].sum((1, 2))[:, None] + 1))
    mirrored, rows = torch.stack(looks), torch.arange(len(luma))
    centres = mirrored[0, torch.arange(count) % len(luma)]
    for _ in range(15):
        centres[0] = mirrored.mean((0, 1))  # the DCT takes the tokens of no particular shape
        basis_indices = torch.cdist(mirrored, centres).permute(1, 2, 0).flatten(1).argmin(1)
        total = torch.zeros_like(centres).index_add(
            0, basis_indices // MIRRORINGS, mirrored[basis_indices % MIRRORINGS, rows]
        )
        centres = total / (basis_indices // MIRRORINGS).bincount(minlength=count).clamp(min=1)[:, None]
    return basis_indices.numpy()


def _diagonalise(
    luma: np.ndarray, basis_indices: np.ndarray, scales: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    matrices = np.tile(np.eye(AREA, dtype=np.float32), (count, 1, 1))
    variances = np.zeros((count, AREA), np.float32)
    for basis in range(count):
        mine = np.flatnonzero(basis_indices // MIRRORINGS == basis)
        weight = 1 / (scales[mine] + 0.1)
        tokens = (luma[mine] * SIGNS[basis_indices[mine] % MIRRORINGS, 0])[:, 1:] * np.sqrt(weight)[:, None]
        covariance = tokens.T @ tokens / (scales[mine] @ weight + 1e-6)
        variances[basis, 1:] = diagonal = covariance.diagonal()
        if basis:
            trust = len(mine) / (len(mine) + _PRIOR_TOKENS)
            values, vectors = np.linalg.eigh(trust * covariance + (1 - trust) * np.diag(diagonal))
            variances[basis, 1:], matrices[basis, 1:, 1:] = values.clip(0), vectors.T
    return matrices, variances
