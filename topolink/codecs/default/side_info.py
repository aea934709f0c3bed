"""The side information, which gives both ends a variance for every coefficient.

Each token takes one class from a tier of 1 to about 2,000 classes. A context network refines the
class's variances from its neighbours, and a spectrum shifts each frequency band for the whole image.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import batched, pairwise

import numpy as np

from topolink import threads
from topolink.codecs.entropy import Categorical, RangeDecoder, RangeEncoder, Uniform

from . import levels
from .bases import Bases, TokenBases
from .context import AROUND, BEFORE, ContextNetwork, neighbours
from .histogram import Histogram
from .mixture import NO_SHIFTS, Mixture
from .transform import COEFFICIENTS, DC, TOKEN, TOKENS_AT_ONCE

TIERS = 5
BANDS = 48
_OCTAVE = np.repeat([0, 1, 2, 3], [1, 2, 4, 9])
BAND = (16 * np.arange(3)[:, None, None] + 4 * _OCTAVE[:, None] + _OCTAVE).ravel()
_SHIFTS = np.arange(-63, 64)
_SHIFT_PMF = np.where(_SHIFTS == 0, 0.3, 1 / (4.0 + abs(_SHIFTS)) / (4.0 + abs(_SHIFTS)))
_CODED_AT_ONCE = 192  # tokens


@dataclass(frozen=True)
class SideInfo:
    tier: int
    classes: np.ndarray  # (n, h, w), numbered across all tiers
    spectrum: np.ndarray  # (BANDS,) shifts, in levels


def dc_falloff(rows: int, columns: int) -> np.ndarray:
    """(rows, columns) levels by which the DC plane's spectrum rises towards its low frequencies."""
    down, along = ((np.arange(size) + 0.5) / size for size in (rows, columns))
    radius_squared = (down * down)[:, None] + along * along
    return (levels.UNIT + 80 - levels.level_of(radius_squared * 2.0**20)) * 11 // 10


class Prior:
    """The fitted tables that map an image to side information, and that to levels and bits."""

    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        self._class_levels, self._class_bases = tables["class_levels"], tables["class_turns"]
        self._dc_levels = tables["dc_levels"]
        self._bases = Bases(tables["bases"], tables["basis_variances"])
        self._spans = [slice(*ends) for ends in pairwise([0, *np.cumsum(tables["tiers"]).tolist()])]
        self._mixtures = [
            Mixture(
                self._class_levels[span], tables["class_shares"][span], self._class_bases[span], self._bases
            )
            for span in self._spans
        ]
        self._refinement = ContextNetwork(tables, "refinement")
        self._succession = ContextNetwork(tables, "succession")

    def span(self, tier: int) -> slice:
        """The classes of a tier."""
        return self._spans[tier]

    def outside(self, tier: int) -> int:
        """The class that stands for the tokens beyond an image's border."""
        return len(self._class_levels) + tier

    def token_bases(self, classes: np.ndarray) -> TokenBases:
        return TokenBases(self._bases, self._class_bases[classes])

    def describe(
        self, coefficients: np.ndarray, tier: int, floor: float, spectrum: np.ndarray | None = None
    ) -> tuple[SideInfo, Histogram]:
        """Describe (n, h, w, 768) DCT coefficients, and rotate them in place as their classes say.

        A `spectrum` from a coarser tier improves the classes.
        """
        tokens = coefficients.reshape(-1, COEFFICIENTS)
        classes = self._classify(tokens, tier, floor, spectrum)
        flat = SideInfo(tier, classes.reshape(coefficients.shape[:3]), np.zeros(BANDS, int))
        bands = Histogram.of(self.levels(flat), tokens, by_place=BAND)
        spectrum = _fit_spectrum(bands, floor)
        shifted = (np.arange(levels.COUNT) + spectrum[:, None]).clip(0, levels.COUNT - 1).ravel()
        count, energy = (
            np.bincount(shifted, part.ravel(), levels.COUNT) for part in (bands.count, bands.energy)
        )
        return replace(flat, spectrum=spectrum), Histogram(count, energy)

    def sketch(
        self, tokens: np.ndarray, tier: int, floor: float, spectrum: np.ndarray
    ) -> tuple[TokenBases, np.ndarray]:
        """Rotate any (n, 768) tokens in place. Their levels are rough, since they have no neighbours."""
        classes = self._classify(tokens, tier, floor, spectrum)
        rough = (self._class_levels[classes] + spectrum[BAND].astype(np.int16)).clip(0, levels.COUNT - 1)
        rough[:, DC] = levels.COUNT // 2  # high enough to be sent
        return self.token_bases(classes), rough.astype(np.uint8)

    def _classify(
        self, tokens: np.ndarray, tier: int, floor: float, spectrum: np.ndarray | None
    ) -> np.ndarray:
        shifts = NO_SHIFTS if spectrum is None else np.where(BAND % 16, spectrum[BAND], 0)
        classes = self.span(tier).start + self._mixtures[tier].classify(tokens, floor, shifts)
        self.token_bases(classes).apply(tokens)
        return classes

    def levels(self, side_info: SideInfo) -> np.ndarray:
        """(n, h, w, 768) uint8: the level of each coefficient."""
        classes, (_, rows, columns) = side_info.classes, side_info.classes.shape
        around = neighbours(classes, AROUND, self.outside(side_info.tier)).reshape(-1, len(AROUND))
        result, shifts = np.empty((*classes.shape, COEFFICIENTS), np.uint8), side_info.spectrum[BAND]

        def refine(some: slice) -> None:
            refined = self._refinement(around[some])
            refined += self._class_levels[classes.ravel()[some]]
            refined += shifts.astype(np.int16)
            result.reshape(-1, COEFFICIENTS)[some] = refined.clip(0, levels.COUNT - 1, out=refined)

        threads.each(refine, threads.spans(classes.size, TOKENS_AT_ONCE))
        dc = self._dc_levels + dc_falloff(rows, columns)[..., None]
        dc[0, 0] = levels.level_of(rows * columns * TOKEN**2 / 12)  # the mean's rounding error
        result[..., DC] = (dc + shifts[DC]).clip(0, levels.COUNT - 1)
        return result

    def write(self, side_info: SideInfo, coder: RangeEncoder) -> None:
        shifted = bool(side_info.spectrum.any())
        coder.encode(2 * side_info.tier + shifted, Uniform(2 * TIERS))
        if shifted:
            coder.encode(
                (side_info.spectrum - _SHIFTS[0]).astype(np.int32), Categorical(_SHIFT_PMF, perfect=False)
            )
        if not (fronts := self._wavefronts(side_info.tier, side_info.classes.shape)):
            return
        order = np.concatenate(fronts, axis=1)
        symbols = (side_info.classes[*order] - self.span(side_info.tier).start).astype(np.int32)
        for batch in batched(threads.spans(len(symbols), _CODED_AT_ONCE), threads.MOST_WORKERS):
            pmfs = threads.each(
                lambda some: self._pmf(side_info.tier, side_info.classes, order[:, some]), batch
            )
            for some, pmf in zip(batch, pmfs, strict=True):
                coder.encode(symbols[some], Categorical(perfect=False), pmf)

    def read(self, coder: RangeDecoder, shape: tuple[int, int, int]) -> SideInfo:
        tier, shifted = divmod(coder.decode(Uniform(2 * TIERS)), 2)
        spectrum = np.zeros(BANDS, int)
        if shifted:
            spectrum = _SHIFTS[coder.decode(Categorical(_SHIFT_PMF, perfect=False), BANDS)]
        first = self.span(tier).start
        classes = np.full(shape, first)
        for places in self._wavefronts(tier, shape):
            classes[*places] = first + coder.decode(
                Categorical(perfect=False), self._pmf(tier, classes, places)
            )
        return SideInfo(tier, classes, spectrum)

    def _wavefronts(self, tier: int, shape: tuple[int, ...]) -> list[np.ndarray]:
        """The (3, tokens) places of each anti-diagonal, whose pmf depends only on those before it."""
        if self.span(tier).stop - self.span(tier).start == 1:
            return []
        places = np.indices(shape).reshape(3, -1)
        diagonal = places[1] + places[2]
        return np.split(
            places[:, diagonal.argsort(kind="stable")], np.bincount(diagonal).cumsum()[:-1], axis=1
        )

    def _pmf(self, tier: int, classes: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(tokens, classes of the tier), from the neighbours that come before each place."""
        image, y, x = places[..., None]
        dy, dx = np.array(BEFORE).T
        known = np.where((y + dy < 0) | (x + dx < 0), self.outside(tier), classes[image, y + dy, x + dx])
        scores = self._succession(known, self.span(tier))
        scores += 100 - scores.max(1, keepdims=True)
        return levels.look_up(levels.VARIANCE, np.maximum(scores, 0, out=scores).astype(np.uint8))


@cache
def _shifted_variances() -> np.ndarray:
    return levels.VARIANCE.take(np.arange(levels.COUNT)[:, None] + _SHIFTS, mode="clip")


def _fit_spectrum(bands: Histogram, floor: float) -> np.ndarray:
    """The shift of each band that saves the most nats, its own cost included; none if that saves nothing."""
    padded = _shifted_variances() + floor
    misfit = (bands.count @ np.log(padded) + (bands.energy + floor * bands.count) @ (1 / padded)) / 2
    cost = misfit - np.log(_SHIFT_PMF / _SHIFT_PMF.sum())
    worthwhile = cost.min(1).sum() < misfit[:, _SHIFTS == 0].sum()
    return _SHIFTS[cost.argmin(1)] * worthwhile
