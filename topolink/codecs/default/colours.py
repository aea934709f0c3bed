"""Colour axes that follow the picture: a few rotations of the opponent colours, and one for each token.

Detail along an edge between two colours then lies on one axis. The DC plane takes the first rotation.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from topolink import threads
from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform
from topolink.kernels import kernel

from . import token_map
from .transform import AREA, COLOURS, TOKEN, TOKENS_AT_ONCE

MOST = 16  # rotations
_STEPS = 32  # of a Gibbs vector's component, from 0 to 1
_TRUST = 0.7  # the share of the bits forecast for a rotation that it really saves
_ROTATION_BITS = 30  # that a further rotation must save
_SAME = np.eye(3)
_CROSS = np.cross(_SAME, _SAME[:, None]).reshape(3, 9)  # a vector times this is its skew matrix
_MODE_BITS = np.array([0.3, 3.0, 6.5])


@dataclass(frozen=True)
class Colours:
    gibbs: np.ndarray  # (rotations, 3) whole steps; with none, the colours stay as they are
    of_token: np.ndarray  # (n, h, w)

    @classmethod
    def plain(cls, shape: tuple[int, ...]) -> "Colours":
        return cls(np.zeros((0, 3), int), np.zeros(shape, int))

    @classmethod
    def find(cls, coefficients: np.ndarray, floor: float) -> "Colours":
        """The best for (n, h, w, 768) coefficients, if energy under `floor` costs no bits."""
        tokens = coefficients.reshape(-1, 3, AREA)
        stride = math.isqrt(len(tokens)) // TOKEN | 1  # a larger picture needs a smaller share of its tokens
        starts, strong = _strong(np.ascontiguousarray(tokens[::stride]), floor)
        gibbs = _fit(starts, strong, _ROTATION_BITS / stride)
        if len(gibbs) < 2:
            return cls(gibbs, np.zeros(coefficients.shape[:3], int))
        matrices, parts = _matrices(gibbs), threads.spans(len(tokens), TOKENS_AT_ONCE)
        costs = np.concatenate(
            threads.each(lambda some: _bits(*_strong(tokens[some], floor), matrices), parts)
        )
        return cls(gibbs, token_map.cheapest(costs.reshape(*coefficients.shape[:3], -1), _MODE_BITS))

    @classmethod
    def read(cls, coder: RangeDecoder, shape: tuple[int, ...]) -> "Colours":
        count = coder.decode(Uniform(MOST + 1))
        gibbs = coder.decode(Uniform(2 * _STEPS + 1), 3 * count).reshape(-1, 3) - _STEPS
        return cls(gibbs, token_map.read(coder, shape, count) if count > 1 else np.zeros(shape, int))

    def write(self, coder: RangeEncoder) -> None:
        coder.encode(len(self.gibbs), Uniform(MOST + 1))
        coder.encode((self.gibbs.ravel() + _STEPS).astype(np.int32), Uniform(2 * _STEPS + 1))
        if len(self.gibbs) > 1:
            token_map.write(self.of_token, len(self.gibbs), coder)

    def __getitem__(self, tokens: Any) -> "Colours":
        return replace(self, of_token=self.of_token[tokens])

    @cached_property
    def matrices(self) -> np.ndarray:
        """(rotations, 3, 3), whose rows are the new axes."""
        return _matrices(self.gibbs if len(self.gibbs) else np.zeros((1, 3)))

    def pixel_noise(self, variances: np.ndarray) -> np.ndarray:
        """From (n, h, w, 3) summed variances along each axis, the RMS in the worst of red, green and blue."""
        shares = np.square(self.matrices @ COLOURS)[self.of_token]
        return np.sqrt(np.einsum("...a,...ac->...c", variances, shares).max(-1)) / TOKEN

    def apply(self, coefficients: np.ndarray, back: bool = False) -> np.ndarray:
        """Rotate contiguous coefficients in place, or rotate them `back`."""
        if len(self.gibbs):
            matrices = np.ascontiguousarray(self.matrices.mT) if back else self.matrices
            tokens, of_token = coefficients.reshape(-1, 3, AREA), self.of_token.ravel()
            for some in threads.spans(len(tokens), TOKENS_AT_ONCE):
                dc = tokens[some, :, 0] @ matrices[0].T
                tokens[some] = matrices[of_token[some]] @ tokens[some]
                tokens[some, :, 0] = dc
        return coefficients


def _fit(starts: np.ndarray, strong: np.ndarray, rotation_bits: float) -> np.ndarray:
    """Start with the axes of the whole picture; then add those of the tokens that are served worst."""
    scatter = _scatter(starts, strong)
    gibbs = _principal(scatter.sum(0)[None])
    plain, least = _bits(starts, strong, _matrices(np.r_[0 * gibbs, gibbs])).T
    whole_gain, own = plain.sum() - least.sum(), np.linalg.eigvalsh(scatter)[:, :2].sum(1)
    for _ in range(MOST - 1):
        first_axes = _matrices(gibbs)[:, 0]
        off_axis = (
            np.einsum("tii->t", scatter)
            - np.einsum("ri,tij,rj->rt", first_axes, scatter, first_axes).max(0)
            - own
        )
        takers, gain = np.arange(len(own)) == off_axis.argmax(), np.zeros(len(own))
        for _ in range(2):
            added = _principal(scatter[takers].sum(0)[None])
            gain = least - _bits(starts, strong, _matrices(added))[:, 0]
            takers = gain > _MODE_BITS[1]
        if (gain[takers] - _MODE_BITS[1]).sum() < rotation_bits:
            break
        gibbs, least = np.r_[gibbs, added], least - gain * takers
    if len(gibbs) == 1:
        return gibbs[: int(whole_gain > rotation_bits / 2)]
    chosen = _bits(starts, strong, _matrices(gibbs)).argmin(1)
    gibbs[1:] = _principal(np.einsum("rt,tij->rij", chosen == np.arange(1, len(gibbs))[:, None], scatter))
    return gibbs


def _principal(scatter: np.ndarray) -> np.ndarray:
    """(n, 3, 3) -> (n, 3) rotations onto the principal axes; where those are vague, the plain ones."""
    axes = np.linalg.eigh(scatter + np.diag([0.02, 0.01, 0]))[1].mT[:, ::-1]
    axes = axes * np.where(np.einsum("nii->ni", axes) < 0, -1, 1)[..., None]
    axes[:, 2] *= np.sign(np.linalg.det(axes))[:, None]
    gibbs = (axes - axes.mT)[:, [2, 0, 1], [1, 2, 0]] / (1 + np.einsum("nii->n", axes))[:, None].clip(1e-3)
    return np.rint(gibbs.clip(-1, 1) * _STEPS).astype(int)


def _matrices(gibbs: np.ndarray) -> np.ndarray:
    skew = (gibbs / _STEPS @ _CROSS).reshape(-1, 3, 3)
    return np.linalg.solve(_SAME - skew, _SAME + skew).astype(np.float32)


def _strong(tokens: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The (m, 3) AC colours above the floor, in units of its root; and where each token's begin."""
    starts, strong = np.zeros(len(tokens) + 1, np.int64), np.empty((len(tokens) * AREA, 3), np.float32)
    _keep_strong(tokens, np.float32(floor**-0.5), starts, strong)
    return starts, strong[: starts[-1]]


@kernel
def _keep_strong(tokens: np.ndarray, unit: float, starts: np.ndarray, strong: np.ndarray) -> None:
    count = 0
    for token in range(len(tokens)):
        for index in range(1, AREA):
            a, b, c = (
                tokens[token, 0, index] * unit,
                tokens[token, 1, index] * unit,
                tokens[token, 2, index] * unit,
            )
            strong[count, 0], strong[count, 1], strong[count, 2] = a, b, c
            count += a * a + b * b + c * c > 1
        starts[token + 1] = count


def _scatter(starts: np.ndarray, strong: np.ndarray) -> np.ndarray:
    """(tokens, 3, 3): sums of outer products, in which large colours are scaled down."""
    scaled = (strong * (np.einsum("ma,ma->m", strong, strong)[:, None] + 2) ** -0.25).T
    tokens = np.arange(len(starts) - 1).repeat(np.diff(starts))
    return np.array([[np.bincount(tokens, a * b, len(starts) - 1) for a in scaled] for b in scaled]).T


def _bits(starts: np.ndarray, strong: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """(tokens, rotations): roughly what each token would cost."""
    bits = np.zeros((len(starts) - 1, len(matrices)))
    _add_bits(starts, strong, matrices, bits)
    return bits


@kernel(fastmath=True)
def _add_bits(starts: np.ndarray, strong: np.ndarray, matrices: np.ndarray, bits: np.ndarray) -> None:
    for token in range(len(bits)):
        for rotation in range(len(matrices)):
            product, m = 1.0, matrices[rotation]
            for index in range(starts[token], starts[token + 1]):
                a, b, c = strong[index, 0], strong[index, 1], strong[index, 2]
                for axis in range(3):
                    along = m[axis, 0] * a + m[axis, 1] * b + m[axis, 2] * c
                    product *= 1 + along * along
                if product > 1e200:
                    bits[token, rotation], product = bits[token, rotation] + np.log2(product), 1.0
            bits[token, rotation] = (bits[token, rotation] + np.log2(product)) * _TRUST / 2
