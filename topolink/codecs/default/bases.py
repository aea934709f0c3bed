"""Learned bases, which gather an edge or a texture into fewer coefficients than the DCT does.

A token's basis index is a basis and one of four mirrorings, numbered 4 basis + mirroring. It rotates the AC
coefficients of all three colours alike, and leaves the DC values as they are.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from topolink import threads

from . import transform
from .colours import Colours
from .transform import AREA, TOKEN, TOKENS_AT_ONCE

MIRRORINGS = 4
NO_BASIS = -1
SCALES = 3 ** np.arange(-5, 5, dtype=np.float32)  # the contrasts at which a basis is tried

# A mirroring changes a coefficient's sign by the parity of its two frequencies.
_PARITY = (2 * (np.arange(TOKEN)[:, None] % 2) + np.arange(TOKEN) % 2).ravel()
_BY_PARITY = np.argsort(_PARITY, kind="stable").reshape(MIRRORINGS, -1)
_PARITY_SIGNS = np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]]).astype(np.float32)
SIGNS = _PARITY_SIGNS[:, None, _PARITY]  # (MIRRORINGS, 1, AREA)

_LEADING = 64  # vectors of a basis that a rough fit looks at
_SHORTLIST = 4
_ROUGH_AT_ONCE = 96  # tokens


class Bases:
    """(bases, AREA, AREA) orthogonal matrices, and the typical variance along each of their rows."""

    def __init__(self, matrices: np.ndarray, variances: np.ndarray) -> None:
        self.matrices = matrices.astype(np.float32)
        order = np.argsort(-variances[:, 1:], axis=1) + 1
        ranked = np.take_along_axis(variances, order, 1)
        self._variances = np.c_[ranked[:, :_LEADING], ranked[:, _LEADING:].mean(1)]
        leading = self.matrices[np.arange(len(order))[:, None], order[:, :_LEADING]].reshape(-1, AREA)
        self._leading = np.stack([leading.take(part, 1) for part in _BY_PARITY])

    def rotate(
        self, tokens: np.ndarray, basis: int, mirrorings: np.ndarray, back: bool = False
    ) -> np.ndarray:
        """(n, 3, AREA) tokens, each mirrored and then rotated by one basis; or the way `back`."""
        matrix, signs = self.matrices[basis], SIGNS[mirrorings]
        if back:
            return (tokens.reshape(-1, AREA) @ matrix).reshape(tokens.shape) * signs
        return ((tokens * signs).reshape(-1, AREA) @ matrix.T).reshape(tokens.shape)

    def rough_misfit(self, luma: np.ndarray, floor: float) -> np.ndarray:
        """(n, AREA) -> (basis indices, SCALES, n): each token's cost, in half nats, by index and scale."""
        padded = SCALES[:, None] * self._variances[:, None] + np.float32(floor)
        weights, rest = 1 / padded[..., :-1], 1 / padded[..., -1:]
        counts = np.r_[np.ones(_LEADING), AREA - 1 - _LEADING].astype(np.float32)
        offsets = (floor / padded + np.log(padded)) @ counts[:, None]
        weights -= rest
        misfit = np.empty((len(padded), MIRRORINGS, len(SCALES), len(luma)), np.float32)
        for start in range(0, len(luma), _ROUGH_AT_ONCE):
            some = np.s_[start : start + _ROUGH_AT_ONCE]
            parts = self._leading @ luma[some].T[_BY_PARITY]  # all four mirrorings are sums of these
            rotated = (_PARITY_SIGNS @ parts.reshape(MIRRORINGS, -1)).reshape(
                MIRRORINGS, len(padded), _LEADING, -1
            )
            misfit[..., some] = (weights @ np.square(rotated, out=rotated)).swapaxes(0, 1)
        misfit += (rest * np.square(luma[:, 1:]).sum(1) + offsets)[:, None]
        return misfit.reshape(len(padded) * MIRRORINGS, len(SCALES), len(luma))

    def shortlist(self, luma: np.ndarray, floor: float) -> np.ndarray:
        """(n, AREA) -> (n, a few): the basis indices that are worth a closer look."""
        misfit = self.rough_misfit(luma, floor).min(1).T
        return np.argpartition(misfit, _SHORTLIST - 1, axis=1)[:, :_SHORTLIST]


@dataclass(frozen=True)
class TokenBases:
    """The basis index of each token of some images."""

    bases: Bases
    of_token: np.ndarray  # (n, h, w)

    def apply(self, coefficients: np.ndarray, back: bool = False) -> np.ndarray:
        """Rotate contiguous DCT coefficients in place, or rotate them `back`."""
        tokens = coefficients.reshape(-1, 3, AREA)

        def rotate(runs: list[tuple[int, np.ndarray, np.ndarray]]) -> None:
            for basis, where, mirrorings in runs:
                tokens[where] = self.bases.rotate(tokens[where], basis, mirrorings, back)

        threads.each(rotate, self._batches)
        return tokens.reshape(coefficients.shape)

    @cached_property
    def _batches(self) -> list[list[tuple[int, np.ndarray, np.ndarray]]]:
        """Rotated tokens in order of basis. Each run has a basis, and its tokens' places and mirrorings."""
        flat, batches = self.of_token.ravel(), []
        order = np.argsort(flat, kind="stable")[np.count_nonzero(flat == NO_BASIS) :]
        for some in threads.spans(len(order), TOKENS_AT_ONCE):
            where = order[some]
            basis, mirrorings = np.divmod(flat[where], MIRRORINGS)
            edges = pairwise([*np.flatnonzero(np.diff(basis, prepend=NO_BASIS)).tolist(), len(where)])
            batches.append(
                [(basis[start], where[start:stop], mirrorings[start:stop]) for start, stop in edges]
            )
        return batches


@dataclass(frozen=True)
class Transform:
    """The lapped DCT, then each token's colour axes and its basis. Tokens keep their own DC values."""

    bases: TokenBases
    colours: Colours

    def __getitem__(self, tokens: Any) -> "Transform":
        return Transform(replace(self.bases, of_token=self.bases.of_token[tokens]), self.colours[tokens])

    def analyse(self, planes: np.ndarray) -> np.ndarray:
        return self.bases.apply(self.colours.apply(transform.to_tokens(planes)))

    def synthesise(self, tokens: np.ndarray) -> np.ndarray:
        """This overwrites the tokens."""
        return transform.from_tokens(self.colours.apply(self.bases.apply(tokens, back=True), back=True))
