"""Fitting the default codec's classes: for each tier, hard EM for a mixture of diagonal Gaussians."""

import numpy as np
import torch

from topolink.codecs.default import levels, transform
from topolink.codecs.default.bases import AREA, MIRRORINGS, NO_BASIS, Bases, TokenBases
from topolink.codecs.default.mixture import Mixture
from topolink.codecs.default.side_info import dc_falloff

from .bases import fit_bases, likeliest_indices

FLOORS = (1000.0, 400.0, 120.0, 35.0, 8.0)  # the variance below which each tier need not tell classes apart
_PLAIN = (1, 6, 32, 64, 256)  # classes without a basis
_SHAPES = (0, 0, 0, 128, 480)  # and about so many with one, each in four mirrorings
_BASES = 32
_TOKENS_PER_BASIS = 4000  # at least; a short run fits fewer bases
_BUSY_ENERGY = 12 * AREA
_JOINT_ROUNDS = 3


def fit_classes(batches: list[np.ndarray], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Fit (n, h, w, 768) coefficients, and empty the list."""
    dc = [
        np.square(batch[..., transform.DC]) / np.exp2(dc_falloff(*batch.shape[1:3]) / 4)[..., None]
        for batch in batches
    ]
    dc_levels = levels.level_of(np.median([plane.mean((0, 1, 2)) for plane in dc], 0))
    tokens = rng.permutation(np.concatenate([batch.reshape(-1, transform.COEFFICIENTS) for batch in batches]))
    batches.clear()
    tokens[:, transform.DC] = 0

    energy = np.square(tokens[:, :AREA]).sum(1)
    busy = np.flatnonzero(energy >= min(_BUSY_ENERGY, np.median(energy)))
    matrices, variances = fit_bases(tokens[busy, :AREA], min(_BASES, len(tokens) // _TOKENS_PER_BASIS + 1))
    basis_indices = np.full(len(tokens), NO_BASIS)
    with_dct, _ = likeliest_indices(Bases(matrices, variances), tokens[busy, :AREA])
    basis_indices[busy] = np.maximum(with_dct - MIRRORINGS, NO_BASIS)
    bases = Bases(matrices[1:], variances[1:])

    tiers = [
        _fit_rotated(tokens, basis_indices, bases, plain, shapes, floor)
        if shapes
        else _fit_plain(tokens, bases, plain, floor)
        for plain, shapes, floor in zip(_PLAIN, _SHAPES, FLOORS, strict=True)
    ]
    class_levels, class_shares, class_bases = map(np.concatenate, zip(*tiers, strict=True))
    return {
        "bases": matrices[1:],
        "basis_variances": variances[1:],
        "tiers": np.array([len(shares) for _, shares, _ in tiers], np.int32),
        "class_levels": class_levels,
        "class_shares": class_shares,
        "class_turns": class_bases.astype(np.int16),
        "dc_levels": dc_levels.astype(np.int32),
    }


def _fit_plain(
    tokens: np.ndarray, bases: Bases, size: int, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The levels, shares and basis indices of classes that take tokens as they are."""
    tokens, basis_indices = tokens[: 2000 + 500 * size], np.full(size, NO_BASIS)
    labels = np.square(tokens).sum(1).argsort().argsort() * size // max(1, len(tokens))
    for _ in range(8 if len(tokens) else 0):
        labels = Mixture(*_average(tokens, labels, size), basis_indices, bases).classify(tokens, floor)
    return *_average(tokens, labels, size), basis_indices


def _fit_rotated(
    tokens: np.ndarray, basis_indices: np.ndarray, bases: Bases, plain: int, shapes: int, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the classes of each basis to the tokens that chose it; then let all classes compete."""
    tokens, basis_indices = tokens[: 1200 * shapes], basis_indices[: 1200 * shapes]
    groups = [basis_indices // MIRRORINGS == basis for basis in range(-1, len(bases.matrices))]
    sizes = [
        plain,
        *(max(2, round(shapes * group.sum() / (np.sum(basis_indices >= 0) + 1))) for group in groups[1:]),
    ]
    fitted = [
        _fit_plain(TokenBases(bases, basis_indices[group]).apply(tokens[group]), bases, size, floor)
        for group, size in zip(groups, sizes, strict=True)
    ]
    shape_levels = np.concatenate([each for each, _, _ in fitted])
    shares = np.concatenate(
        [each * group.mean() + 1e-9 for (_, each, _), group in zip(fitted, groups, strict=True)]
    )

    by_basis = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    by_basis = [by_basis[0], *(each for each in by_basis[1:] for _ in range(MIRRORINGS))]
    shape_of = np.concatenate(by_basis)
    class_bases = np.repeat(np.arange(len(by_basis)) + NO_BASIS, [len(each) for each in by_basis])
    copies = np.bincount(shape_of).astype(np.float32)
    for _ in range(_JOINT_ROUNDS):
        mixture = Mixture(shape_levels[shape_of], (shares / copies)[shape_of], class_bases, bases)
        classes = mixture.classify(tokens, floor)
        rotated = TokenBases(bases, class_bases[classes]).apply(tokens.copy())
        shape_levels, shares = _average(rotated, shape_of[classes], len(shares))
    return shape_levels[shape_of], (shares / copies)[shape_of], class_bases


def _average(tokens: np.ndarray, labels: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels and the share of each label."""
    count = np.bincount(labels, minlength=size).astype(np.float32) + 1e-2
    total = torch.zeros(size, transform.COEFFICIENTS)
    total.index_add_(0, torch.from_numpy(labels), torch.from_numpy(tokens).square())
    return levels.level_of(total.numpy() / count[:, None] + 0.02).astype(np.uint8), count / count.sum()
