"""What the link needs of a codec: bits that must arrive exactly, then any number of analog symbols."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.settings import PICTURE

if TYPE_CHECKING:
    from topolink.models import Model

TOKEN = 16  # pixels a side of the squares in which a codec tells where its symbols and its errors lie
_BLIND_STEP = 8  # an encoder without a forecast sends one part in so many of what the cap leaves


@dataclass(frozen=True)
class Foresight:
    """What the transmitter expects to arrive."""

    image: np.ndarray  # (H, W, 3) uint8, without the channel's noise
    noise: np.ndarray  # (rows, columns): that noise's RMS in each token, in levels of 255


type Shortfall = Callable[
    [Foresight], np.ndarray
]  # (rows, columns) dB by which each token's errors should fall


@dataclass(frozen=True)
class Goal:
    """Use at most `symbols`; with a `psnr_db`, only as many as reach it."""

    symbols: int
    psnr_db: float | None = None
    feedback: bool = True  # whether bits that fail can be mended
    shortfall: Shortfall | None = None  # if features are to be kept
    usual_mse: float = math.inf  # at which a photo keeps most of them without emphasis


@dataclass(frozen=True)
class EncodingPlan:
    bits: bytes = b""
    analog: int = 0  # complex symbols that should follow the bits
    pilot_boost: float = 1.0  # above 1 if an error in the gain does unusual harm
    surprise_db: float = 0.0  # how much better the picture will be than the receiver's own forecast
    exact_psnr_db: float | None = None  # if the bits alone decide the picture
    copies: int = 1  # of a fixed code: how many the decoder can use
    foresight: Foresight | None = None  # if the goal has a shortfall, and is within reach


@dataclass(frozen=True)
class Reconstruction:
    """A picture, and whatever else its decoder knows about it."""

    image: np.ndarray  # (H, W, 3) uint8
    linear: Callable[[], np.ndarray] | None = None  # the picture before the decoder network
    modelled_mse: float = 0.0  # of the linear picture, from the buffer's precisions
    correction_mse: float = 0.0  # the size of the decoder network's change
    spent: np.ndarray | None = None  # (rows, columns) analog symbols per 16x16 token
    features: np.ndarray | None = None  # (tiles, n) TDA features, if the analog symbols carry them


class Encoder:
    """The transmitter's half of a codec, for one source."""

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        """Start afresh. It is called again if the channel turns out to be another.

        Args:
            link_estimate: The channel to expect, and what bits cost on it.
            goal: The symbols available, and the PSNR wanted.

        Returns:
            The bits, and how many analog symbols should follow; the fewest bits, if none fit.
        """
        return EncodingPlan(analog=goal.symbols)

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        """The most useful next symbols.

        Args:
            count: How many complex symbols.
            snr_db: The Es/N0 that they are scheduled for. The decoder is told the same.

        Returns:
            (count,) complex64, of mean power near 1.
        """
        raise NotImplementedError

    def forecast_db(self) -> float:
        """The PSNR to expect of all that has been handed out. Only `symbols_for` interprets it."""
        return 0.0

    def symbols_for(self, psnr_db: float, link_estimate: LinkEstimate, most: int) -> int:
        """How many further analog symbols, up to `most`, raise the forecast to `psnr_db`; 0 if none can."""
        return -(-most // _BLIND_STEP)

    def mend(self, tiles: Sequence[int]) -> None:
        """Owe symbols to the tiles that a NAK names.

        The decoder's `mend` is told the same tiles. Only a codec that `keeps_features` needs either.
        """

    def symbols_owed(self, link_estimate: LinkEstimate, most: int) -> int:
        """How many further analog symbols, up to `most`, the features need."""
        return 0


class Decoder(Protocol):
    """The receiver's half of a codec, for one transfer."""

    def decode(self, segments: Sequence[Segment]) -> Any:
        """From all analog symbols so far, in order: a `Reconstruction`, or for a complex a `Recovery`."""


class Codec:
    """Subclass this, and declare in the attributes what the codec needs and offers."""

    source = PICTURE
    model_kind: str | None = None  # of the model folder that `build` needs
    needs_bits = True  # False if the decoder works without any
    exact = False  # the bits alone decide the picture, so the transmitter knows its PSNR
    models_error = False  # its reconstructions give `modelled_mse`
    keeps_features = False  # it follows a goal's `shortfall`, and mends the tiles that a NAK names
    spread = False  # the link spreads its analog symbols, since a few of them can be far above the rest
    carries_topology = False  # its reconstructions give `features`

    @property
    def ratio(self) -> float | None:
        """Of a fixed code, which a NAK repeats: one transmission's ratio. None if the codec is rateless."""
        return None

    @classmethod
    def build(cls, model: "Model") -> Self:
        """Called for each transfer, if the class and not an instance was chosen."""
        return cls()

    def encoder(self, payload: Any, /) -> Encoder:
        """`payload` is an (H, W, 3) uint8 picture, or a `Complex`."""
        raise NotImplementedError

    def decoder(self, bits: bytes, /, *shape: Any) -> Decoder:
        """`shape` is a picture's height and width, or a complex's counts of simplices."""
        raise NotImplementedError

    def preview(self, segment: Segment, /, *shape: Any) -> Any:
        """What a transfer without feedback still gives when its bits fail; None if it is lost."""
        return None

    def least_symbols(self, payload: Any, link_estimate: LinkEstimate, feedback: bool) -> int:
        """The data symbols that a source without a PSNR gets if the user gives no ratio."""
        raise NotImplementedError
