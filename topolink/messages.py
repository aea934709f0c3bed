"""What passes between transmitter, channel and receiver, in process and over gRPC alike.

Only `Burst.symbols` is charged as channel uses. The rest is set-up, framing and feedback: a few
numbers each, free and without error. With a waveform the symbols are samples, and hold the frame too.
"""

import re
from dataclasses import dataclass

import numpy as np

from . import limits
from .memory import Footprint
from .radio.profile import ChannelProfile
from .settings import DEFAULT_SLOT, OFDM, Settings
from .sources.base import SourceInfo

LOST = "the picture was lost: its header never arrived; allow more rounds or symbols, or expect a lower SNR"
_OFDM_MEMORY = 8  # times that of a symbol, for a channel use


class TooSmallBudget(ValueError):
    """Not even the shortest message fits."""


@dataclass(frozen=True)
class Setup:
    """Link set-up, before the first burst."""

    transfer_id: str
    model: str
    source: SourceInfo
    settings: Settings
    budget: int  # the channel uses that all rounds together may take
    fading: bool = False  # the channel's gain changes within a burst
    unit_gain: bool = True  # and has mean power 1
    watched: bool = False  # someone looks at every round, so the receiver draws each one

    def __post_init__(self) -> None:
        source = self.source
        for name in ("ratio", "max_ratio"):
            if (ratio := getattr(self.settings, name) or 0) > source.ratio_limit:
                raise ValueError(f"{name} must be at most {source.ratio_limit:,}, got {ratio:g}")
        if self.budget > source.budget_limit:
            raise ValueError(
                f"a budget of {self.budget:,} symbols is above the limit of {source.budget_limit:,}"
            )
        if self.settings.waveform == OFDM and not source.has_psnr:
            raise ValueError("the waveform ofdm carries only images")
        if (
            self.settings.waveform == OFDM
            and not self.settings.target_psnr
            and self.budget > limits.MAX_PACKET_USES
        ):
            raise ValueError(
                f"with the waveform ofdm, a ratio may give {limits.MAX_PACKET_USES:,} channel uses at most"
            )
        if self.watched and not source.has_psnr:
            raise ValueError("only an image can be watched")
        if not re.fullmatch(r"[\w-]{0,64}", self.transfer_id, re.ASCII):
            raise ValueError("a transfer id has at most 64 letters, digits and dashes")

    @property
    def profile(self) -> ChannelProfile:
        return ChannelProfile.of(
            self.settings, self.fading, self.settings.slot or DEFAULT_SLOT, self.unit_gain
        )

    @property
    def longest_burst(self) -> int:
        """A waveform has more samples than channel uses, and the channel adds silence about them."""
        if self.settings.waveform != OFDM:
            return self.budget
        return 2 * min(self.budget, limits.MAX_PACKET_USES) + 2 * limits.MAX_SILENCE

    def memory_in(self, party: Footprint, symbols: int = 0) -> int:
        """The bytes that a party needs once so many symbols are sent. A fixed ratio sends all its budget."""
        planned = 0 if self.settings.target_psnr else round((self.settings.ratio or 0) * self.source.size)
        symbols = max(symbols, planned) * (_OFDM_MEMORY if self.settings.waveform == OFDM else 1)
        return party.of(self.source.pixels, sum(self.source.rows), symbols)


@dataclass(frozen=True)
class Frame:
    """How a burst is laid out. Between its pilots come the digital symbols, then the analog ones."""

    round_index: int
    pilots: int  # at the start of each slot whose gain is estimated; otherwise of the burst
    message_bytes: int = 0  # length of the whole digital message
    order: int = 0  # bits per QAM symbol
    digital_start: int = 0  # place in the modem's stream
    digital: int = 0
    analog_index: int = 0  # which analog segment this is; a repeat has the index of its original
    analog_snr_db: int = 0  # the SNR that the segment was scheduled for
    analog: int = 0
    complete: bool = False  # all that was planned has now been sent, and awaits a verdict


@dataclass(frozen=True)
class ChannelState:
    """Perfect CSI, which the channel attaches to a burst if the settings ask for it."""

    gains: np.ndarray  # complex64: one for each slot, or for each symbol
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

    @classmethod
    def exactly(cls, psnr_db: float) -> "Estimate":
        return cls(psnr_db, psnr_db, psnr_db)


@dataclass(frozen=True)
class Feedback:
    ack: bool
    snr_db: float  # as the receiver measures it, before fading
    bits_decoded: bool = False
    parity_wanted: int = 0  # further digital symbols, if the CRC failed
    estimate: Estimate | None = None
    channel_uses: int = 0  # the channel's meter reading, all rounds so far
    failing_tiles: tuple[int, ...] = ()  # 32x32, numbered row by row: those whose features are not yet kept
    missed: bool = False  # the burst's coded header was not heard, so the burst should come again
    preview: bool = False  # the bits failed for good, but a coarse picture arrived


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
    failing_tiles: tuple[int, ...] = ()  # that the NAK names
    preview: bool = False  # the bits failed for good, but a coarse picture arrived
