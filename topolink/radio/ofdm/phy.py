"""The physical layer of a link with feedback, in which each burst is one packet of the `wide` profile.

A burst's frame is the packet's coded header, so the channel carries nothing but samples.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from topolink.messages import Burst, Frame, Setup
from topolink.radio import modem
from topolink.radio.equaliser import Equalised
from topolink.radio.framing import check_frame, check_samples
from topolink.radio.phy import PhyReceiver, PhyTransmitter
from topolink.radio.pilots import Layout
from topolink.radio.profile import ChannelProfile

from . import bitfields, modulator, multiplex
from .acquisition import Lock, acquire
from .demodulator import demodulate
from .multiplex import Multiplex
from .numerology import CARRIERS, MOST_CLOCK_ERROR, OCCUPANCY, WIDE, channel_uses
from .packet import HEAD_STARTS, HEADER_ORDER, MOST_SYMBOLS, PACKET_FIELDS, VERSION, PacketFormat

_SNR_BIAS_DB = 40
_FRAME_FIELDS = {  # bits
    "message_bytes": 24,
    "order": 4,
    "digital_start": 27,
    "analog_index": 5,
    "analog_snr_db": 7,
    "complete": 1,
}
_FIELDS = _FRAME_FIELDS | multiplex.FIELDS
_HEADER_MARGIN_DB, _FADING_HEADER_MARGIN_DB = 10, 15  # below the SNR expected
_WEAKEST_PREAMBLE_DB = -5
_LATEST_START = 1024  # samples after its nominal time, within which a head is sought
_MOST_EXCESS = 1.1  # of the errors on decoded symbols over the noise estimated, if the channel is to fit
_GAINS_SHOWN = 512
_NO_FRAME = Frame(0, 0)


def packet_format(profile: ChannelProfile) -> PacketFormat:
    """The header is as long as the expected SNR calls for. Under fading a long packet repeats it."""
    margin_db = _FADING_HEADER_MARGIN_DB if profile.fading else _HEADER_MARGIN_DB
    snr_db = max(round(profile.expected_snr_db) - margin_db, _WEAKEST_PREAMBLE_DB)
    size = bitfields.size(_FIELDS)
    cells = modem.symbols_needed(bitfields.size(PACKET_FIELDS) + size, HEADER_ORDER, snr_db)
    return PacketFormat(WIDE, size, -(-cells // WIDE.data_carriers), HEAD_STARTS if profile.fading else (0,))


@dataclass(frozen=True)
class PacketLayout(Layout):
    """What a packet costs in channel uses. `pilots` are the cells of its head, which serve as a sounding."""

    packet: PacketFormat

    def length(self, data: int) -> int:
        return channel_uses(modulator.length(WIDE, self.packet.symbols_for(data)))

    def room(self, length: int) -> int:
        symbols = (int(length / OCCUPANCY) - modulator.length(WIDE, 0)) // WIDE.period
        return self.packet.capacity(min(max(symbols, 0), MOST_SYMBOLS))


class OfdmTransmitter(PhyTransmitter):
    """Its bursts hold data symbols alone, until `emit` makes them samples."""

    def __init__(self, profile: ChannelProfile) -> None:
        super().__init__(profile)
        self._packet = packet_format(profile)

    def layout(self, length: int, boost: float | None = None) -> Layout:
        return PacketLayout(self._packet.head_symbols * CARRIERS, None, self._packet)

    def sound(self, round_index: int, pilots: int) -> Burst:
        return Burst(Frame(round_index, 0), np.zeros(0, np.complex64))

    def emit(self, burst: Burst) -> Burst:
        frame, packet = burst.frame, self._packet
        digital, analog = np.split(burst.symbols, [frame.digital])
        parts, symbols = Multiplex.of(len(digital), analog), packet.symbols_for(len(burst.symbols))
        fields = asdict(frame) | asdict(parts) | {"analog_snr_db": frame.analog_snr_db + _SNR_BIAS_DB}
        data = np.ones(packet.capacity(symbols), np.complex64)
        data[: len(burst.symbols)] = parts.combine(digital, analog)
        return Burst(
            _NO_FRAME, modulator.modulate(WIDE, packet.grid(bitfields.pack(_FIELDS, fields), symbols, data))
        )

    def _assemble(self, data: np.ndarray, layout: Layout, analog: bool) -> np.ndarray:
        return data.astype(np.complex64)


@dataclass(frozen=True)
class _Heard(Burst):
    """A packet's data symbols, equalised."""

    snr: np.ndarray | None = None
    cell_snr: np.ndarray | None = None  # in the order of the cells


class _Bookkeeper:
    """Stands where the equaliser does: the symbols are equalised already, and each weight is an SNR."""

    noise_power = 1.0

    def __init__(self, profile: ChannelProfile) -> None:
        self._expected_db, self._symbols, self._total = profile.expected_snr_db, 0.0, 0.0
        self.channel_fits = not profile.fading

    @property
    def snr_db(self) -> float:
        """The mean over all packets."""
        return 10 * math.log10(self._total / self._symbols) if self._total else self._expected_db

    def add(self, snr_db: float, symbols: int) -> None:
        self._symbols, self._total = self._symbols + symbols, self._total + symbols * 10 ** (snr_db / 10)

    def equalise(self, burst: Burst) -> Equalised:
        assert isinstance(burst, _Heard) and burst.snr is not None and burst.cell_snr is not None
        shown = burst.cell_snr[:_GAINS_SHOWN] / 10 ** (self.snr_db / 10)
        return Equalised(burst.symbols, burst.snr, np.sqrt(shown).astype(np.complex64))

    def confirm(self, data: Equalised, sent: np.ndarray) -> None:
        excess = np.mean(np.square(abs(data.symbols[: len(sent)] - sent)) * data.weight[: len(sent)])
        self.channel_fits &= bool(excess < _MOST_EXCESS + 3 / math.sqrt(len(sent)))


class OfdmReceiver(PhyReceiver):
    def __init__(self, profile: ChannelProfile, unit_power: bool) -> None:
        super().__init__(profile, unit_power)
        self._packet, self._books = packet_format(profile), _Bookkeeper(profile)
        self._equaliser = self._books

    def admit(self, burst: Burst, setup: Setup, earlier: Sequence[Frame], used: int) -> Burst | None:
        check_samples(burst, setup, earlier)
        if not (lock := self._lock(burst.symbols)):
            return None
        fields = bitfields.unpack(_FIELDS, lock.header)
        parts = Multiplex(**{name: fields.pop(name) for name in multiplex.FIELDS})
        fields["analog_snr_db"] -= _SNR_BIAS_DB
        complete, count = bool(fields.pop("complete")), parts.digital + parts.analog
        frame = Frame(
            len(earlier), 0, digital=parts.digital, analog=parts.analog, complete=complete, **fields
        )
        if self._packet.symbols_for(count) != lock.symbols or count > len(burst.symbols):
            raise ValueError("bad burst: its header does not fit its length")
        check_frame(frame, setup, earlier, used)
        slip = math.ceil(MOST_CLOCK_ERROR * len(burst.symbols)) + WIDE.period
        cells = demodulate(self._packet, burst.symbols, lock, slip)
        self._books.add(cells.snr_db, lock.symbols)
        symbols, snr = parts.separate(cells.data[:count], cells.snr[:count])
        return _Heard(frame, symbols, None, snr, cells.snr)

    def parity_wanted(self) -> int:
        """A further round costs a head, so it pays to ask for somewhat more."""
        wanted = super().parity_wanted()
        return wanted and wanted + self._packet.head_symbols * CARRIERS // 2

    def _lock(self, samples: np.ndarray) -> Lock | None:
        span = _LATEST_START + (self._packet.head_symbols + 1) * WIDE.period
        for start in (first * WIDE.period for first in self._packet.head_starts):
            lock = acquire(self._packet, samples[start : start + span], _LATEST_START)
            if lock and lock.version == VERSION:
                return replace(lock, time=start + lock.time)
        return None
