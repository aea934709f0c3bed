"""What the link needs of a codec: bits that must arrive exactly, then any number of analog symbols."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from topolink.radio.outlook import Outlook


@dataclass(frozen=True)
class Goal:
    """Use at most `symbols`; with a `psnr_db`, only as many as reach it."""

    symbols: int
    psnr_db: float | None = None
    feedback: bool = True  # whether failed bits can be mended


@dataclass(frozen=True)
class Draft:
    bits: bytes
    analog: int = 0  # symbols that should follow the bits
    pilot_boost: float = 1.0  # above 1 if an error in the gain does unusual harm
    surprise_db: float = 0.0  # how much better the picture will be than the receiver's own reckoning
    exact_psnr_db: float | None = None  # if the bits alone decide the picture
    copies: int = 1  # of a fixed code: how many the decoder can hold


@dataclass(frozen=True)
class Stretch:
    """Analog symbols as heard. A repeat has the `index` of its original."""

    index: int
    scheduled_snr_db: int
    symbols: np.ndarray  # (n,) complex64, equalised
    snr: np.ndarray  # (n,) float32, linear


@dataclass(frozen=True)
class Reconstruction:
    """A picture, and what its decoder knows about it."""

    image: np.ndarray
    linear: Callable[[], np.ndarray]  # the picture before the decoder network
    modelled_mse: float = 0.0  # of the linear picture, from the buffer's precisions
    correction_mse: float = 0.0  # the size of the decoder network's change
    spent: np.ndarray | None = None  # (rows, columns) analog symbols per 16x16 token
    features: np.ndarray | None = None  # (tiles, n) TDA features, if the analog symbols carry them


class Encoder(Protocol):
    def plan(self, outlook: Outlook, goal: Goal) -> Draft:
        """Start afresh. If not even the fewest bits fit the goal, return those."""

    def forecast_db(self) -> float:
        """The PSNR to expect of all that has been handed out."""

    def symbols_for(self, psnr_db: float, outlook: Outlook, most: int) -> int:
        """Further analog symbols that would raise the forecast so far; 0 if the codec has none."""

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        """(count,) complex64 of power near 1: the most useful next symbols."""


class Decoder[Seen](Protocol):
    def decode(self, stretches: Sequence[Stretch]) -> Seen: ...


class Codec[Sent, Seen](Protocol):
    exact: bool  # the bits alone decide the picture, so the transmitter knows its PSNR

    def encoder(self, payload: Sent, /) -> Encoder: ...

    @property
    def decoder(self) -> Callable[..., Decoder[Seen]]:
        """Takes the bits, then the set-up's shape: an image's height and width, or a complex's counts."""
