"""Pilots: known symbols from which the receiver learns the gain, the noise and the burst's scale.

A burst is scaled as a whole to power 1. The scale depends on the pixels, so it is no part of the
framing: the receiver sees it as part of the gain.
"""

import math
from dataclasses import dataclass

import numpy as np

from .profile import ChannelProfile

_GOLDEN = (math.sqrt(5) - 1) / 2
_FEWEST = 4
_LEAST_ENERGY = 40  # of a burst's pilots over the noise power; below it, phase errors fail short messages
_STEADY_SHARE, _FADING_SHARE = 0.55, 0.7  # pilots for each root of a burst's or a slot's length


@dataclass(frozen=True)
class Layout:
    """Where a burst's pilots lie: at the start of each slot, or once if no fade is estimated."""

    pilots: int
    slot: int | None

    @classmethod
    def of(cls, profile: ChannelProfile, pilots: int) -> "Layout":
        return cls(pilots, profile.slot if profile.estimates_fades else None)

    @classmethod
    def suited(cls, profile: ChannelProfile, length: int, boost: float = 1) -> "Layout":
        """p pilots raise the noise by 1/p and cost p symbols, so the best p goes as a square root."""
        fewest = (
            _FEWEST
            if profile.perfect_csi
            else max(_FEWEST, round(_LEAST_ENERGY / 10 ** (profile.expected_snr_db / 10)))
        )
        if not profile.estimates_fades:
            return cls(max(fewest, round(_STEADY_SHARE * boost * math.sqrt(length))), None)
        pilots = max(_FEWEST, round(_FADING_SHARE * boost * math.sqrt(min(length, profile.slot))))
        return cls(min(pilots, profile.slot // 3), profile.slot)

    def length(self, data: int) -> int:
        """Symbols in a burst with so many data symbols."""
        return data + self.pilots * (max(1, -(-data // (self.slot - self.pilots))) if self.slot else 1)

    def room(self, length: int) -> int:
        """The most data symbols that a burst of at most `length` holds."""
        slots, rest = divmod(length, self.slot) if self.slot else (0, length)
        return length - rest - slots * self.pilots + max(0, rest - self.pilots)

    def is_pilot(self, length: int) -> np.ndarray:
        return np.resize(np.arange(min(length, self.slot or length)) < self.pilots, length)


def sequence(count: int, analog: bool) -> np.ndarray:
    """(count,) pilots of mean power 1, which resemble their burst's data and so meet the same distortion.

    Their phases are a chirp. Before analog symbols their sizes are a Gaussian's, evenly sampled.
    """
    places = np.arange(count)
    powers = -np.log((0.5 + _GOLDEN * places) % 1) if analog else np.ones(count)
    return np.sqrt(powers / powers.mean()) * np.exp(2j * np.pi * (places**2 * math.sqrt(2) % 1))


def assemble(data: np.ndarray, layout: Layout, analog: bool = False) -> np.ndarray:
    """(n,) complex64 of mean power 1: the data with its pilots, scaled together."""
    symbols = np.empty(layout.length(len(data)), np.complex64)
    is_pilot = layout.is_pilot(len(symbols))
    symbols[is_pilot] = np.resize(sequence(layout.pilots, analog), len(symbols) - len(data))
    symbols[~is_pilot] = data
    symbols /= math.sqrt(np.square(symbols.view(np.float32), dtype=np.float64).mean() * 2)
    return symbols
