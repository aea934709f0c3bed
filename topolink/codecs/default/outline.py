"""The outline: side information that gives both ends a variance for every coefficient.

Each token takes one class from a tier of 1 to 1,024 classes. A context network refines the
class's variances from its neighbours, and a spectrum shifts each frequency band for the whole image.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numba
import numpy as np

from . import levels
from .context import AROUND, BEFORE, ContextNetwork, neighbours
from .entropy import Categorical, RangeDecoder, RangeEncoder, Uniform
from .transform import COEFFICIENTS, DC, TOKEN

TIERS = (1, 6, 32, 192, 1024)
CLASSES = sum(TIERS)
BANDS = 48
_OCTAVE = np.repeat([0, 1, 2, 3], [1, 2, 4, 9])
BAND = (16 * np.arange(3)[:, None, None] + 4 * _OCTAVE[:, None] + _OCTAVE).ravel()
_SHIFTS = np.arange(-63, 64)
_SHIFT_ODDS = np.where(_SHIFTS == 0, 0.3, 1 / (4.0 + abs(_SHIFTS)) / (4.0 + abs(_SHIFTS)))
_RATE_WEIGHT = 3.0  # how much a class's rarity counts against its fit
_TOKENS_AT_ONCE = 4096
_NO_SHIFTS = np.zeros(COEFFICIENTS, int)


@dataclass(frozen=True)
class Outline:
    tier: int
    classes: np.ndarray  # (n, h, w), numbered across all tiers
    spectrum: np.ndarray  # (BANDS,) shifts, in levels


@dataclass(frozen=True)
class Census:
    """How many coefficients each level has, and their true energy: all that planning needs."""

    count: np.ndarray  # (..., levels)
    energy: np.ndarray


def tier_classes(tier: int) -> slice:
    return slice(sum(TIERS[:tier]), sum(TIERS[: tier + 1]))


def classify(
    tokens: np.ndarray,
    class_levels: np.ndarray,
    shares: np.ndarray,
    floor: float,
    shifts: np.ndarray = _NO_SHIFTS,
) -> np.ndarray:
    """The likeliest class of each (n, 768) token. Differences below the variance `floor` hardly count."""
    padded = levels.VARIANCE + floor
    weights, offsets = _weigh(
        class_levels, shifts, (1 / padded).astype(np.float32), floor / padded + np.log(padded)
    )
    weights[:, DC] = 0
    offsets -= _RATE_WEIGHT * np.log(shares, dtype=np.float32)
    chunks = (tokens[start : start + _TOKENS_AT_ONCE] for start in range(0, len(tokens), _TOKENS_AT_ONCE))
    return np.concatenate([(np.square(chunk) @ weights.T + offsets).argmin(1) for chunk in chunks])


def dc_falloff(rows: int, columns: int) -> np.ndarray:
    """(rows, columns) levels by which the DC plane's spectrum rises towards its low frequencies."""
    down, along = ((np.arange(size) + 0.5) / size for size in (rows, columns))
    radius_squared = (down * down)[:, None] + along * along
    return (levels.UNIT + 80 - levels.level_of(radius_squared * 2.0**20)) * 11 // 10


class Prior:
    """The fitted tables that turn an image into an outline, and an outline into levels and bits."""

    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        self._class_levels = tables["class_levels"]
        self._class_shares = tables["class_shares"]
        self._dc_levels = tables["dc_levels"]
        self._refinement = ContextNetwork(tables, "refinement")
        self._succession = ContextNetwork(tables, "succession")

    def describe(
        self, coefficients: np.ndarray, tier: int, floor: float, spectrum: np.ndarray | None = None
    ) -> tuple[Outline, Census]:
        """Outline (n, h, w, 768) coefficients; a `spectrum` from a coarser outline improves the classes."""
        span = tier_classes(tier)
        shifts = _NO_SHIFTS if spectrum is None else np.where(BAND % 16, spectrum[BAND], 0)
        tokens = coefficients.reshape(-1, COEFFICIENTS)
        classes = span.start + classify(
            tokens, self._class_levels[span], self._class_shares[span], floor, shifts
        )
        flat = Outline(tier, classes.reshape(coefficients.shape[:3]), np.zeros(BANDS, int))
        bands = Census(*_tally(tokens, self.levels(flat).reshape(tokens.shape), BAND))
        spectrum = _fit_spectrum(bands, floor)
        shifted = (np.arange(levels.COUNT) + spectrum[:, None]).clip(0, levels.COUNT - 1).ravel()
        count, energy = (
            np.bincount(shifted, part.ravel(), levels.COUNT) for part in (bands.count, bands.energy)
        )
        return replace(flat, spectrum=spectrum), Census(count, energy)

    def levels(self, outline: Outline) -> np.ndarray:
        """(n, h, w, 768) uint8: the level of each coefficient."""
        _, rows, columns = outline.classes.shape
        result = self._refinement(neighbours(outline.classes, AROUND, CLASSES + outline.tier))
        result = result.reshape(*outline.classes.shape, COEFFICIENTS)
        result += self._class_levels[outline.classes]
        result[..., DC] = self._dc_levels + dc_falloff(rows, columns)[..., None]
        result[:, 0, 0, DC] = levels.level_of(rows * columns * TOKEN**2 / 12)  # the mean's rounding error
        result += outline.spectrum[BAND].astype(np.int16)
        return result.clip(0, levels.COUNT - 1, out=result).astype(np.uint8)

    def write(self, outline: Outline, coder: RangeEncoder) -> None:
        shifted = bool(outline.spectrum.any())
        coder.encode(2 * outline.tier + shifted, Uniform(2 * len(TIERS)))
        if shifted:
            coder.encode(
                (outline.spectrum - _SHIFTS[0]).astype(np.int32), Categorical(_SHIFT_ODDS, perfect=False)
            )
        first = tier_classes(outline.tier).start
        for front, odds in self._wavefronts(outline.tier, outline.classes):
            symbols = (outline.classes[front] - first).ravel().astype(np.int32)
            coder.encode(symbols, Categorical(perfect=False), odds)

    def read(self, coder: RangeDecoder, shape: tuple[int, int, int]) -> Outline:
        tier, shifted = divmod(coder.decode(Uniform(2 * len(TIERS))), 2)
        spectrum = np.zeros(BANDS, int)
        if shifted:
            spectrum = _SHIFTS[coder.decode(Categorical(_SHIFT_ODDS, perfect=False), BANDS)]
        first = tier_classes(tier).start
        classes = np.full(shape, first)
        for front, odds in self._wavefronts(tier, classes):
            classes[front] = first + coder.decode(Categorical(perfect=False), odds).reshape(shape[0], -1)
        return Outline(tier, classes, spectrum)

    def _wavefronts(self, tier: int, classes: np.ndarray) -> Iterator[tuple[tuple, np.ndarray]]:
        """Each anti-diagonal with its classes' odds; reads only the diagonals before it."""
        if TIERS[tier] == 1:
            return
        _, rows, columns = classes.shape
        dy, dx = np.array(BEFORE).T
        for diagonal in range(rows + columns - 1):
            y = np.arange(max(0, diagonal - columns + 1), min(rows, diagonal + 1))
            x = diagonal - y
            near_y, near_x = y[:, None] + dy, x[:, None] + dx
            known = np.where((near_y < 0) | (near_x < 0), CLASSES + tier, classes[:, near_y, near_x])
            scores = self._succession(known, tier_classes(tier))
            scores += 100 - scores.max(1, keepdims=True)
            yield (slice(None), y, x), levels.VARIANCE.take(scores, mode="clip")


@numba.njit(cache=True, nogil=True)
def _weigh(
    class_levels: np.ndarray, shifts: np.ndarray, weight_of: np.ndarray, cost_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Look up each shifted level: a weight for each coefficient, and a summed cost for each class."""
    weights, costs = np.empty(class_levels.shape, np.float32), np.zeros(len(class_levels), np.float32)
    for row in range(len(class_levels)):
        cost = 0.0
        for index in range(len(shifts)):
            level = np.uint8(min(max(class_levels[row, index] + shifts[index], 0), 255))
            weights[row, index] = weight_of[level]
            cost += cost_of[level]
        costs[row] = cost
    return weights, costs


@numba.njit(cache=True, nogil=True)
def _tally(tokens: np.ndarray, token_levels: np.ndarray, band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, energy = np.zeros((BANDS, 256)), np.zeros((BANDS, 256))
    for token in range(len(tokens)):
        for index in range(len(band)):
            level = token_levels[token, index]
            count[band[index], level] += 1
            energy[band[index], level] += tokens[token, index] ** 2
    return count, energy


@cache
def _shifted_variances() -> np.ndarray:
    return levels.VARIANCE.take(np.arange(levels.COUNT)[:, None] + _SHIFTS, mode="clip")


def _fit_spectrum(bands: Census, floor: float) -> np.ndarray:
    """The shift of each band that saves the most nats, its own cost included; none if that saves nothing."""
    padded = _shifted_variances() + floor
    misfit = (bands.count @ np.log(padded) + (bands.energy + floor * bands.count) @ (1 / padded)) / 2
    cost = misfit - np.log(_SHIFT_ODDS / _SHIFT_ODDS.sum())
    worthwhile = cost.min(1).sum() < misfit[:, _SHIFTS == 0].sum()
    return _SHIFTS[cost.argmin(1)] * worthwhile
