"""A picture -> the samples of one transmission."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from topolink.codecs.base import Goal
from topolink.codecs.default.codec import DefaultCodec
from topolink.models import Model
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.modem import Modulator
from topolink.radio.ofdm import modulator
from topolink.radio.ofdm.frontend import Frontend
from topolink.radio.ofdm.multiplex import Multiplex
from topolink.radio.ofdm.numerology import effective_snr_db
from topolink.radio.ofdm.packet import MOST_SYMBOLS, PacketFormat
from topolink.settings import check_number
from topolink.sources.images import Picture

from .header import LONGEST_SIDE, Header, check_callsign, fingerprint, packet_format

_MIN_SNR_RANGE_DB = (-2, 20)  # the header fails below it, and the peak limit's distortion sets the top
_USUAL_SURPLUS_DB = 7  # above the weakest channel, which the analog symbols are planned for
_MOST_RATIO, _LEAST_CAP = 1, 16_384  # cells for each value of a picture, but at least so many
_ENVELOPE = 0.4  # RMS, which keeps the peaks 1 dB below full scale
_MOST_SAMPLES = 2**28


@dataclass(frozen=True)
class Transmission:
    samples: np.ndarray = field(repr=False)  # (n,) float32 audio or complex64, within ±1
    frontend: Frontend
    picture: Picture  # as it was sent, after any reduction
    callsign: str

    @property
    def sample_rate(self) -> float:
        return self.frontend.sample_rate

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate

    def __str__(self) -> str:
        frontend = self.frontend
        return (
            f"{self.picture.info} in {self.seconds:.4g} s: {frontend.numerology.name} profile, "
            f"{frontend.bandwidth_hz:,.0f} Hz wide, {self.sample_rate:,.0f} samples a second"
        )


def reduced(picture: Picture, max_side: int) -> Picture:
    """With a note, if it was larger than `max_side` pixels a side."""
    check_number("max_side", max_side, 1, LONGEST_SIDE)
    height, width = picture.info.shape
    if (scale := int(max_side) / max(height, width)) >= 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    rgb = np.array(Image.fromarray(picture.rgb).resize(size, Image.Resampling.LANCZOS))
    note = f"reduced from {width}x{height} to {size[0]}x{size[1]}; max_side sets the limit"
    return replace(picture, rgb=rgb, exact=None, notes=(*picture.notes, note))


def transmit(
    picture: Picture, frontend: Frontend, model: Model, seconds: float, min_snr_db: float, callsign: str
) -> Transmission:
    check_callsign(callsign)
    check_number("seconds", seconds, 0, 1e6)
    check_number("min_snr_db", min_snr_db, *_MIN_SNR_RANGE_DB)
    packet, model_name = packet_format(frontend.numerology), fingerprint(model)
    symbols = _symbols(packet, frontend, seconds, picture.info.size)
    cells, link = packet.capacity(symbols), _link_estimate(min_snr_db + frontend.carrier_gain_db)

    encoder = DefaultCodec(model).encoder(picture.rgb)
    goal = Goal(max(1, cells - link.symbols_for(len(picture.preamble))), feedback=False)
    message = picture.preamble + encoder.plan(link, goal).bits
    if (digital := link.symbols_for(len(message))) >= cells:
        least_s = (
            modulator.length(frontend.numerology, packet.symbols_for(digital) + 1) / frontend.baseband_rate
        )
        raise ValueError(f"seconds must be at least {1.01 * least_s:.3g} for this picture, got {seconds:g}")
    analog = encoder.analog(cells - digital, link.analog_snr_db)

    parts = Multiplex.of(digital, analog)
    header = Header(model_name, picture.info, len(message), link.order, link.analog_snr_db, parts, callsign)
    data = parts.combine(Modulator(message, link.order).symbols(0, digital), analog)
    baseband = modulator.modulate(frontend.numerology, packet.grid(header.pack(), symbols, data))
    return Transmission(frontend.up(_ENVELOPE * baseband), frontend, picture, callsign)


def _symbols(packet: PacketFormat, frontend: Frontend, seconds: float, values: int) -> int:
    """The OFDM symbols that fit the time, or fewer if a picture of so many values has no use for them."""
    numerology = frontend.numerology
    samples = math.floor(seconds * frontend.sample_rate) * frontend.baseband_rate / frontend.sample_rate
    fitting = int(samples - modulator.length(numerology, 0)) // numerology.period
    symbols = min(fitting, packet.symbols_for(max(_MOST_RATIO * values, _LEAST_CAP)), MOST_SYMBOLS)
    count = modulator.length(numerology, symbols) * frontend.sample_rate / frontend.baseband_rate
    if count > _MOST_SAMPLES:
        raise ValueError(
            f"{count:,.0f} samples are above the limit of {_MOST_SAMPLES:,}: lower seconds or sample_rate"
        )
    return max(symbols, 0)


def _link_estimate(weakest_db: float) -> LinkEstimate:
    weakest_db, usual_db = effective_snr_db(weakest_db), effective_snr_db(weakest_db + _USUAL_SURPLUS_DB)
    return LinkEstimate(usual_db, margin_db=usual_db - weakest_db, one_shot=True)
