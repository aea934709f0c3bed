"""Pilots: known symbols from which the receiver learns the gain, the noise and the burst's scale.

A burst is scaled as a whole to power 1. The scale depends on the pixels, so it is no part of the
framing: the receiver sees it as part of the gain.
"""

import math
from dataclasses import dataclass

import numpy as np

from topolink.messages import Burst
from topolink.settings import Settings

from .channel import per_symbol

_FEWEST = 4
_LEAST_NOISE = 1e-12


@dataclass(frozen=True)
class Layout:
    """Where a burst's pilots lie: at the start of each slot, or once if no fade is estimated."""

    pilots: int
    slot: int | None

    @classmethod
    def of(cls, settings: Settings, pilots: int) -> "Layout":
        return cls(pilots, settings.slot if settings.estimates_fades else None)

    @classmethod
    def suited(cls, settings: Settings, length: int, boost: float = 1) -> "Layout":
        """p pilots raise the noise by 1/p and cost p symbols, so the best p goes as a square root."""
        if not settings.estimates_fades:
            return cls(max(_FEWEST, round(0.55 * boost * math.sqrt(length))), None)
        pilots = max(_FEWEST, round(0.7 * boost * math.sqrt(min(length, settings.slot))))
        return cls(min(pilots, settings.slot // 3), settings.slot)

    def length(self, data: int) -> int:
        """Symbols in a burst with so many data symbols."""
        return data + self.pilots * (max(1, -(-data // (self.slot - self.pilots))) if self.slot else 1)

    def room(self, length: int) -> int:
        """The most data symbols that a burst of at most `length` holds."""
        slots, rest = divmod(length, self.slot) if self.slot else (0, length)
        return length - rest - slots * self.pilots + max(0, rest - self.pilots)

    def is_pilot(self, length: int) -> np.ndarray:
        return np.resize(np.arange(min(length, self.slot or length)) < self.pilots, length)


def assemble(data: np.ndarray, layout: Layout) -> np.ndarray:
    """(n,) complex64 of mean power 1: the data with its pilots, each of which is 1 before scaling."""
    symbols = np.ones(layout.length(len(data)), np.complex64)
    symbols[~layout.is_pilot(len(symbols))] = data
    symbols /= math.sqrt(np.square(symbols.view(np.float32), dtype=np.float64).mean() * 2)
    return symbols


@dataclass(frozen=True)
class Equalised:
    """A burst's data symbols, freed of the gain. Each one's SNR is its `weight` over the noise power."""

    symbols: np.ndarray
    weight: np.ndarray
    gains: np.ndarray  # (slots,) as estimated, or the first few hundred that were given


class Equaliser:
    """Estimates the gains of each burst, and one noise power for the whole transfer."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._noise_energy, self._noise_samples = 0.0, 0.0
        self._known_noise: float | None = None

    @property
    def noise_power(self) -> float:
        return max(self._known_noise or self._noise_energy / self._noise_samples, _LEAST_NOISE)

    def equalise(self, burst: Burst) -> Equalised:
        settings, received = self._settings, burst.symbols
        layout, count = Layout.of(settings, burst.frame.pilots), len(received)
        is_pilot = layout.is_pilot(count)
        heard = received[is_pilot].astype(np.complex128)
        if layout.slot:
            heard = heard.reshape(-1, layout.pilots)
            gains = heard.mean(1)
            self._note_noise(heard - gains[:, None], heard.size - len(gains))
            gains /= 1 + self.noise_power / layout.pilots  # MMSE, for gains of mean power 1
            # What remains unknown of a gain acts as further noise.
            discount = 1 / (1 + 1 / (layout.pilots + self.noise_power))
        else:
            gains, discount = burst.state.gains if burst.state else np.ones(1), 1.0
            known = per_symbol(gains, self._slot(count), layout.pilots)
            energy, match = np.vdot(known, known).real, np.vdot(known, heard).real
            self._known_noise = burst.state.noise_power if burst.state else None
            self._note_noise(heard - known * match / max(energy, _LEAST_NOISE), layout.pilots - 0.5)
            if not settings.fixed_code:  # which has power 1 by itself
                prior = 8 * self.noise_power  # a scale is 1, give or take a quarter
                gains = gains * max((match + prior) / (energy + prior), 0.05)

        power = np.square(abs(gains))
        inverse = np.where(power > _LEAST_NOISE, gains.conj() / np.maximum(power, _LEAST_NOISE), 0)
        inverse, weight = (
            per_symbol(values, self._slot(count), count)[~is_pilot]
            for values in (inverse.astype(np.complex64), (power * discount).astype(np.float32))
        )
        return Equalised(received[~is_pilot] * inverse, weight, gains[:512].astype(np.complex64))

    def confirm(self, symbols: np.ndarray, weight: np.ndarray, sent: np.ndarray) -> None:
        """Symbols whose bits have been decoded serve as further pilots for the noise."""
        self._note_noise((symbols - sent) * np.sqrt(weight), len(sent))

    def _slot(self, count: int) -> int:
        return self._settings.slot if self._settings.fading else count

    def _note_noise(self, errors: np.ndarray, samples: float) -> None:
        self._noise_energy += float(np.square(abs(errors), dtype=np.float64).sum())
        self._noise_samples += samples
