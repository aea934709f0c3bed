"""Fitting the default codec's classes: for each tier, hard EM for a mixture of diagonal Gaussians."""

import numpy as np
import torch

from topolink.codecs.default import levels, transform
from topolink.codecs.default.bases import AREA, MIRRORINGS, NO_TURN, Bases, Turns
from topolink.codecs.default.mixture import Mixture
from topolink.codecs.default.outline import dc_falloff

from .bases import fit_bases, likeliest_turns

FLOORS = (1000.0, 400.0, 120.0, 35.0, 8.0)  # the variance below which each tier need not tell classes apart
_PLAIN = (1, 6, 32, 64, 256)  # classes without a turn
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
    turns = np.full(len(tokens), NO_TURN)
    with_dct, _ = likeliest_turns(Bases(matrices, variances), tokens[busy, :AREA])
    turns[busy] = np.maximum(with_dct - MIRRORINGS, NO_TURN)
    bases = Bases(matrices[1:], variances[1:])

    tiers = [
        _fit_turned(tokens, turns, bases, plain, shapes, floor)
        if shapes
        else _fit_plain(tokens, bases, plain, floor)
        for plain, shapes, floor in zip(_PLAIN, _SHAPES, FLOORS, strict=True)
    ]
    class_levels, class_shares, class_turns = map(np.concatenate, zip(*tiers, strict=True))
    return {
        "bases": matrices[1:],
        "basis_variances": variances[1:],
        "tiers": np.array([len(shares) for _, shares, _ in tiers], np.int32),
        "class_levels": class_levels,
        "class_shares": class_shares,
        "class_turns": class_turns.astype(np.int16),
        "dc_levels": dc_levels.astype(np.int32),
    }


def _fit_plain(
    tokens: np.ndarray, bases: Bases, size: int, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The levels, shares and turns of classes that take tokens as they are."""
    tokens, turns = tokens[: 2000 + 500 * size], np.full(size, NO_TURN)
    labels = np.square(tokens).sum(1).argsort().argsort() * size // max(1, len(tokens))
    for _ in range(8 if len(tokens) else 0):
        labels = Mixture(*_average(tokens, labels, size), turns, bases).classify(tokens, floor)
    return *_average(tokens, labels, size), turns


def _fit_turned(
    tokens: np.ndarray, turns: np.ndarray, bases: Bases, plain: int, shapes: int, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the classes of each basis to the tokens that have its `turns`; then let all classes compete."""
    tokens, turns = tokens[: 1200 * shapes], turns[: 1200 * shapes]
    groups = [turns // MIRRORINGS == basis for basis in range(-1, len(bases.matrices))]
    sizes = [plain, *(max(2, round(shapes * group.sum() / (np.sum(turns >= 0) + 1))) for group in groups[1:])]
    fitted = [
        _fit_plain(Turns(bases, turns[group]).apply(tokens[group]), bases, size, floor)
        for group, size in zip(groups, sizes, strict=True)
    ]
    shape_levels = np.concatenate([each for each, _, _ in fitted])
    shares = np.concatenate(
        [each * group.mean() + 1e-9 for (_, each, _), group in zip(fitted, groups, strict=True)]
    )

    by_basis = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    by_turn = [by_basis[0], *(each for each in by_basis[1:] for _ in range(MIRRORINGS))]
    shape_of = np.concatenate(by_turn)
    class_turns = np.repeat(np.arange(len(by_turn)) + NO_TURN, [len(each) for each in by_turn])
    copies = np.bincount(shape_of).astype(np.float32)
    for _ in range(_JOINT_ROUNDS):
        mixture = Mixture(shape_levels[shape_of], (shares / copies)[shape_of], class_turns, bases)
        classes = mixture.classify(tokens, floor)
        turned = Turns(bases, class_turns[classes]).apply(tokens.copy())
        shape_levels, shares = _average(turned, shape_of[classes], len(shares))
    return shape_levels[shape_of], (shares / copies)[shape_of], class_turns


def _average(tokens: np.ndarray, labels: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels and the share of each label."""
    count = np.bincount(labels, minlength=size).astype(np.float32) + 1e-2
    total = torch.zeros(size, transform.COEFFICIENTS)
    total.index_add_(0, torch.from_numpy(labels), torch.from_numpy(tokens).square())
    return levels.level_of(total.numpy() / count[:, None] + 0.02).astype(np.uint8), count / count.sum()
