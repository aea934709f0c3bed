"""What passes between transmitter, channel and receiver, in process and over gRPC alike.

Only `Burst.symbols` is charged as channel uses. The rest is set-up, framing and feedback: a few
numbers each, free and without error.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from . import limits
from .memory import Footprint
from .radio.outlook import Outlook
from .settings import COMPLEX_CODEC, PAPER_COPIES, Settings, format_ratio

LOST = "the picture was lost: its header never arrived; allow more rounds or symbols, or expect a lower SNR"
PIXEL_FORMATS = ("colour", "grey", "deep")  # deep: one channel of more than 8 bits, whose scale is sent
_HEADER_BYTES, _HEADER_TRIES, _LEAST_CAP = 40, 4, 1024
_MOST_PADDING = 32


@dataclass(frozen=True)
class Setup:
    """Link set-up, before the first burst."""

    transfer_id: str
    model: str
    height: int
    width: int
    settings: Settings
    watched: bool = False  # someone looks at every round, so the receiver draws each one
    simplices: tuple[int, ...] = ()  # of a complex, by order; its height and width are 0
    pixel_format: str = "colour"

    def __post_init__(self) -> None:
        if self.simplices or self.settings.for_complex:
            self._check_complex()
        else:
            limits.check_image_size(self.height, self.width)
        if self.pixel_format not in PIXEL_FORMATS:
            raise ValueError(f"pixel_format must be one of {', '.join(PIXEL_FORMATS)}")
        if not re.fullmatch(r"[\w-]{0,64}", self.transfer_id, re.ASCII):
            raise ValueError("a transfer id has at most 64 letters, digits and dashes")

    def _check_complex(self) -> None:
        if not self.settings.for_complex or len(self.simplices) != 3 or not self.size:
            raise ValueError(f"the codec {COMPLEX_CODEC} is for a complex, and a complex needs that codec")
        if self.watched:
            raise ValueError("only an image can be watched")
        limits.check_simplex_count(self.size)
        if self.budget > limits.MAX_COMPLEX_USES:
            raise ValueError(
                f"a budget of {self.budget:,} symbols is above the limit of {limits.MAX_COMPLEX_USES:,}"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        """What a decoder is told of the payload."""
        return self.simplices or (self.height, self.width)

    @property
    def described(self) -> str:
        return (
            f"complex of {self.size:,} simplices" if self.simplices else f"{self.width}x{self.height} image"
        )

    def advice(self, least_ratio: float) -> str:
        """What to tell a user whose budget is too small."""
        most = self.settings.ratio_limit
        if least_ratio > most:
            return f"no ratio up to the limit of {most:,} is enough, so it needs a better channel"
        return f"the ratio must be at least {format_ratio(least_ratio)}"

    def memory_in(self, party: Footprint, symbols: int = 0) -> int:
        """The bytes that a party needs once so many symbols are sent. A fixed ratio sends all its budget."""
        planned = 0 if self.settings.target_psnr else round((self.settings.ratio or 0) * self.size)
        return party.of(self.height * self.width, sum(self.simplices), max(symbols, planned))

    @property
    def size(self) -> int:
        """The source values that a ratio refers to."""
        return sum(self.simplices) or 3 * self.height * self.width

    @property
    def budget(self) -> int:
        """The channel uses that all rounds together may take."""
        settings = self.settings
        if ratio := settings.max_ratio or (not settings.fixed_code and settings.ratio):
            return math.floor(ratio * self.size + 1e-6)
        header = Outlook(settings.expected_snr_db, settings.fading).symbols_for(_HEADER_BYTES)
        if settings.fixed_code:  # its model sets the length; this only bounds it
            padded = 3 * (self.height + _MOST_PADDING) * (self.width + _MOST_PADDING)
            return 2 * PAPER_COPIES * (padded + _HEADER_TRIES * header)
        return max(self.size, _HEADER_TRIES * header, _LEAST_CAP)


@dataclass(frozen=True)
class Frame:
    """How a burst is laid out. Between its pilots come the digital symbols, then the analog ones."""

    round_index: int
    pilots: int  # at the start of each slot whose gain is estimated; otherwise of the burst
    message_bytes: int = 0  # length of the whole digital message
    order: int = 0  # bits per QAM symbol
    digital_start: int = 0  # place in the modem's stream
    digital: int = 0
    analog_index: int = 0  # which analog stretch this is; a repeat has the index of its original
    analog_snr_db: int = 0  # the SNR that the stretch was scheduled for
    analog: int = 0
    complete: bool = False  # all that was planned has now been sent, and awaits a verdict


@dataclass(frozen=True)
class ChannelState:
    """Perfect CSI, which the channel attaches to a burst if the settings ask for it."""

    gains: np.ndarray  # (slots,) complex64
    noise_power: float


@dataclass(frozen=True)
class Burst:
    frame: Frame
    symbols: np.ndarray  # (n,) complex64, mean power 1 when sent
    state: ChannelState | None = None


@dataclass(frozen=True)
class Estimate:
    """A detector's guess at the PSNR, in dB. An ACK needs `low` to meet the target."""

    psnr_db: float
    low_db: float
    high_db: float


@dataclass(frozen=True)
class Feedback:
    ack: bool
    snr_db: float  # as the receiver measures it, before fading
    bits_decoded: bool = False
    parity_wanted: int = 0  # further digital symbols, if the CRC failed
    estimate: Estimate | None = None
    channel_uses: int = 0  # the channel's meter reading, all rounds so far


@dataclass(frozen=True)
class Round:
    """The record of one round. Its three kinds of symbol add up to its `channel_uses`."""

    index: int
    ack: bool
    reason: str
    channel_uses: int
    pilots: int
    digital: int
    analog: int
    measured_snr_db: float
    estimate: Estimate | None
