"""The physical layer: a digital message and analog symbols <-> bursts with pilots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import numpy as np

from topolink.messages import Burst, Frame, Setup

from . import spreading
from .equaliser import Equalised, Equaliser
from .framing import check_burst
from .modem import Demodulator, Modulator
from .pilots import Layout, assemble
from .profile import ChannelProfile

_MOST_CONFIRMED = 8192  # decoded symbols that refine the channel estimate
_BLOCK_FADING_PARITY = 1.5  # a short burst meets few fades, so its luck varies more than the modem assumes
_HIGHEST_SNR = np.float32(1e9)


@dataclass(frozen=True)
class Segment:
    """The analog symbols of one burst, as received. A repeat has the `index` of its original."""

    index: int
    scheduled_snr_db: int  # what the encoder was told
    symbols: np.ndarray  # (n,) complex64, equalised: those sent, plus noise
    snr: np.ndarray  # (n,) float32: the reciprocal of each one's noise power


class Equalising(Protocol):
    """What a receiver needs of its `Equaliser`."""

    @property
    def noise_power(self) -> float: ...
    @property
    def snr_db(self) -> float: ...
    @property
    def channel_fits(self) -> bool: ...
    def equalise(self, burst: Burst) -> Equalised: ...
    def confirm(self, data: Equalised, sent: np.ndarray) -> None: ...


class PhyTransmitter:
    def __init__(self, profile: ChannelProfile) -> None:
        self._profile, self._digital_sent, self._segments = profile, 0, 0
        self.load(b"", 0)

    def load(self, message: bytes, order: int, pilot_boost: float = 1) -> None:
        """Take the digital message, to be sent with `order` bits per QAM symbol."""
        self._length, self._order, self._pilot_boost = len(message), order, pilot_boost
        if message:
            self._modulator = Modulator(message, order)

    def layout(self, length: int, boost: float | None = None) -> Layout:
        """By default with the boost of the message that is loaded."""
        return Layout.suited(self._profile, length, boost or self._pilot_boost)

    def cost(self, data: int) -> int:
        """The channel uses of a burst with so many data symbols."""
        return self.layout(data).length(data)

    def room(self, uses: int) -> int:
        """The data symbols that one burst of so many channel uses holds."""
        return self.layout(uses).room(uses)

    def sound(self, round_index: int, pilots: int) -> Burst:
        """A burst of pilots alone."""
        layout = Layout.of(self._profile, pilots)
        return Burst(Frame(round_index, pilots), assemble(np.zeros(0, np.complex64), layout))

    def transmit(self, round_index: int, digital: int, analog: np.ndarray, snr_db: int, most: int) -> Burst:
        """The message's next `digital` symbols and then the `analog` ones, in at most `most` channel uses."""
        data = digital + len(analog)
        layout = self.layout(data if self.cost(data) <= most else most)
        frame = Frame(round_index, layout.pilots, self._length, self._order, self._digital_sent, digital)
        frame = replace(frame, analog_index=self._segments, analog_snr_db=snr_db, analog=len(analog))
        symbols = [self._modulator.symbols(self._digital_sent, digital)] if digital else []
        self._digital_sent, self._segments = self._digital_sent + digital, self._segments + (len(analog) > 0)
        together = spreading.takes_pilots(self._profile, frame)
        symbols.append(spreading.spread(analog) if self._profile.spread and not together else analog)
        burst = self._assemble(np.concatenate(symbols), layout, len(analog) > 0)
        if together:
            chosen = spreading.pilots_and_analog(frame)
            burst[chosen] = spreading.spread(burst[chosen])
        return Burst(frame, burst)

    def emit(self, burst: Burst) -> Burst:
        """What goes into the channel for a burst."""
        return burst

    def _assemble(self, data: np.ndarray, layout: Layout, analog: bool) -> np.ndarray:
        return assemble(data, layout, analog)


class PhyReceiver:
    def __init__(self, profile: ChannelProfile, unit_power: bool) -> None:
        """`unit_power` says that the data has power 1 by itself, so that no burst was scaled."""
        self._profile, self._bursts = profile, 0
        self._equaliser: Equalising = Equaliser(profile, unit_power)
        self.forget()

    def forget(self) -> None:
        """Drop all symbols, but keep what they taught about the channel."""
        self._heard: list[tuple[Frame, Equalised]] = []
        self._demodulator: Demodulator | None = None
        self.message: bytes | None = None  # once it has passed its CRC

    def admit(self, burst: Burst, setup: Setup, earlier: Sequence[Frame], used: int) -> Burst | None:
        """What came out of the channel, checked and ready for `receive`; None if its frame was not heard."""
        check_burst(burst, setup, earlier, used)
        return burst

    def receive(self, burst: Burst) -> Equalised:
        frame, data = burst.frame, self._equaliser.equalise(burst)
        self._heard.append((frame, data))
        self._bursts += 1
        if self.message is None and frame.digital:
            self._demodulate(frame, data)
        elif self.message is None and frame.analog and not frame.message_bytes:
            self.message = b""
        return data

    @property
    def snr_db(self) -> float:
        return self._equaliser.snr_db

    @property
    def channel_fits(self) -> bool:
        return self._equaliser.channel_fits

    @property
    def data_symbols(self) -> int:
        return sum(len(data.symbols) for _, data in self._heard)

    @property
    def segment_lengths(self) -> list[int]:
        return [frame.analog for frame, _ in self._heard if frame.analog]

    def segments(self) -> list[Segment]:
        segments, despread = [], cache(self._despread)
        for frame, data in self._heard:
            if frame.analog:
                apart = self._profile.spread and not spreading.takes_pilots(self._profile, frame)
                heard = despread(frame.analog_index) if apart else self._analog(frame, data)
                segments.append(Segment(frame.analog_index, frame.analog_snr_db, *heard))
        return segments

    def parity_wanted(self) -> int:
        """Further digital symbols that should let the message pass its CRC."""
        if not self._demodulator:
            return 0
        wanted: float = self._demodulator.symbols_wanted(self.snr_db, fading=self._profile.fading)
        if self._profile.fading and self._profile.slot > 1:
            wanted *= _BLOCK_FADING_PARITY**self._bursts
        return math.ceil(wanted)

    def _demodulate(self, frame: Frame, data: Equalised) -> None:
        self._demodulator = self._demodulator or Demodulator(frame.message_bytes, frame.order)
        digital = slice(frame.digital)
        self._demodulator.add(frame.digital_start, data.symbols[digital], self._snr(data.weight[digital]))
        self.message = self._demodulator.decode()
        if self.message is None:
            return
        self._demodulator = None
        frame, data = max(self._heard, key=lambda heard: heard[0].digital)
        count = min(frame.digital, _MOST_CONFIRMED)
        self._equaliser.confirm(
            data, Modulator(self.message, frame.order).symbols(frame.digital_start, count)
        )

    def _analog(self, frame: Frame, data: Equalised) -> tuple[np.ndarray, np.ndarray]:
        return data.symbols[frame.digital :], self._snr(data.weight[frame.digital :])

    def _despread(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Repeats are combined first, since one may fill another's fades. Each then stands for its share."""
        copies = [
            self._analog(*each) for each in self._heard if each[0].analog and each[0].analog_index == index
        ]
        snr = np.sum([each for _, each in copies], 0)
        combined = np.sum([symbols * each for symbols, each in copies], 0) / np.maximum(snr, 1 / _HIGHEST_SNR)
        values, snr = spreading.despread(combined, snr)
        return values, snr / len(copies)

    def _snr(self, weight: np.ndarray) -> np.ndarray:
        return np.minimum(weight / np.float32(self._equaliser.noise_power), _HIGHEST_SNR)
