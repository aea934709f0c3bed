"""The data cells of one transmission -> its picture."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topolink import memory
from topolink.codecs.default.codec import DefaultCodec
from topolink.models import Model
from topolink.radio.modem import Demodulator
from topolink.radio.ofdm.demodulator import Demodulated
from topolink.radio.phy import Segment
from topolink.sources.images import Picture, quality

from .header import Header, fingerprint

COARSE = "only a coarse preview arrived: the signal was too weak or too short for its bits"
_LOST = "the signal was too weak or too short for a picture"


@dataclass(frozen=True)
class Reception:
    """One transmission, as heard."""

    start_s: float  # from the first sample; below 0 if the start was missed
    callsign: str = ""
    snr_db: float | None = None  # for audio in 2,500 Hz; long echoes and distortion count as noise
    offset_hz: float = 0.0  # of the carrier
    heard: float = 0.0  # the share of the transmission
    picture: Picture | None = field(default=None, repr=False)
    estimated_psnr_db: float | None = None
    problem: str | None = None  # why the picture is missing or coarse

    @property
    def image(self) -> np.ndarray | None:
        """(H, W, 3) uint8."""
        return self.picture.rgb if self.picture else None

    def report(self) -> dict[str, Any]:
        """All but the picture, ready for JSON."""
        height, width = self.picture.info.shape if self.picture else (None, None)
        figures = {name: value for name, value in vars(self).items() if name != "picture"}
        rounded = {name: round(value, 3) for name, value in figures.items() if isinstance(value, float)}
        return figures | rounded | {"width": width, "height": height}

    def __str__(self) -> str:
        parts = [
            f"{self.picture.info if self.picture else 'a signal'} at {round(self.start_s, 1) + 0:.1f} s",
            self.callsign and f"from {self.callsign}",
            self.snr_db is not None and f"SNR {self.snr_db:.1f} dB, {self.heard:.0%} heard",
            self.estimated_psnr_db is not None and f"PSNR about {self.estimated_psnr_db:.1f} dB",
        ]
        return ", ".join(part for part in parts if part) + (f": {self.problem}" if self.problem else "")


def decode(reception: Reception, packed_header: bytes, cells: Demodulated, model: Model) -> Reception:
    """`reception` with the callsign, and the picture or the problem."""
    try:
        header = Header.unpack(packed_header, len(cells.data))
        reception = replace(reception, callsign=header.callsign)
        if header.model != fingerprint(model):
            raise ValueError(
                f"it was sent with the model {header.model:08x}, but this receiver has "
                f"{fingerprint(model):08x}; give the sender's model folder as model"
            )
        memory.RECEIVER.check(memory.RECEIVER.of(header.picture.pixels))
        return _with_picture(reception, header, cells, DefaultCodec(model))
    except (ValueError, MemoryError) as error:
        return replace(reception, problem=str(error))


def _with_picture(reception: Reception, header: Header, cells: Demodulated, codec: DefaultCodec) -> Reception:
    symbols, snr = header.multiplex.separate(cells.data, cells.snr)
    digital, sink, shape = header.multiplex.digital, header.picture.sink(), header.picture.shape
    analog = Segment(0, header.analog_snr_db, symbols[digital:], snr[digital:])
    demodulator = Demodulator(header.message_bytes, header.order)
    demodulator.add(0, symbols[:digital], snr[:digital])
    if (message := demodulator.decode()) is None:
        coarse = codec.preview(analog, *shape)
        picture = sink.deliver(coarse and sink.refine(coarse))
        return replace(reception, picture=picture, problem=COARSE if picture else _LOST)
    seen = sink.refine(codec.decoder(sink.read_preamble(message), *shape).decode([analog]))
    psnr_db = quality.psnr_of(seen.modelled_mse) + codec.gains_db["hybrid"]
    return replace(reception, picture=sink.deliver(seen), estimated_psnr_db=psnr_db)
