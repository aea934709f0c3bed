"""What a transmission says about itself. docs/on-the-air.md describes the format."""

import hashlib
from dataclasses import asdict, dataclass

from topolink.models import Model
from topolink.radio.link_estimate import ANALOG_RANGE_DB
from topolink.radio.modem import ORDERS
from topolink.radio.ofdm import bitfields, multiplex
from topolink.radio.ofdm.multiplex import Multiplex
from topolink.radio.ofdm.numerology import Numerology
from topolink.radio.ofdm.packet import HEAD_STARTS, PacketFormat
from topolink.sources.images.info import COLOUR, DEEP, GREY, PictureInfo

LONGEST_CALLSIGN = 12
LONGEST_SIDE = 4096
_PIXEL_FORMATS = (COLOUR, GREY, DEEP)
_DECODING_FILES = ("tables.safetensors", "predictor.onnx", "decoder.onnx")
_CALLSIGN_FIELDS = {f"character {place}": 7 for place in range(LONGEST_CALLSIGN)}
_FIELDS = {  # bits
    "model": 32,
    "height": 12,
    "width": 12,
    "pixel_format": 2,
    "message_bytes": 21,
    "order": 4,
    "analog_snr_db": 7,
    **multiplex.FIELDS,
    **_CALLSIGN_FIELDS,
}


@dataclass(frozen=True)
class Header:
    model: int  # its `fingerprint`
    picture: PictureInfo
    message_bytes: int
    order: int  # bits per QAM symbol
    analog_snr_db: int  # that the analog symbols are scheduled for
    multiplex: Multiplex
    callsign: str

    def pack(self) -> bytes:
        characters = self.callsign.encode("ascii").ljust(LONGEST_CALLSIGN, b"\0")
        values = vars(self) | asdict(self.multiplex) | dict(zip(_CALLSIGN_FIELDS, characters, strict=True))
        values |= {
            "height": self.picture.height - 1,
            "width": self.picture.width - 1,
            "pixel_format": _PIXEL_FORMATS.index(self.picture.pixel_format),
            "analog_snr_db": self.analog_snr_db - ANALOG_RANGE_DB[0],
        }
        return bitfields.pack(_FIELDS, values)

    @classmethod
    def unpack(cls, data: bytes, cells: int) -> "Header":
        """Anyone can send a header, so this checks it against the packet's data `cells`."""
        values = bitfields.unpack(_FIELDS, data)
        parts = Multiplex(**{name: values[name] for name in multiplex.FIELDS})
        length, order, snr_db = (
            values["message_bytes"],
            values["order"],
            values["analog_snr_db"] + ANALOG_RANGE_DB[0],
        )
        if (
            parts.digital + parts.analog != cells
            or order not in ORDERS
            or not 0 < 8 * length <= order * parts.digital
            or snr_db > ANALOG_RANGE_DB[1]
            or values["pixel_format"] >= len(_PIXEL_FORMATS)
        ):
            raise ValueError("its header contradicts itself")
        picture = PictureInfo(
            values["height"] + 1, values["width"] + 1, _PIXEL_FORMATS[values["pixel_format"]]
        )
        callsign = "".join(filter(str.isprintable, (chr(values[name]) for name in _CALLSIGN_FIELDS)))
        return cls(values["model"], picture, length, order, snr_db, parts, callsign)


def packet_format(numerology: Numerology) -> PacketFormat:
    return PacketFormat(numerology, bitfields.size(_FIELDS), header_symbols=9, head_starts=HEAD_STARTS)


def fingerprint(model: Model) -> int:
    """32 bits that name the files on which decoding depends."""
    return model.once(_fingerprint)


def check_callsign(callsign: str) -> None:
    is_text = isinstance(callsign, str) and callsign.isascii() and callsign.isprintable()
    if not is_text or len(callsign) > LONGEST_CALLSIGN:
        raise ValueError(f"a callsign is text of up to {LONGEST_CALLSIGN} ASCII characters, got {callsign!r}")


def _fingerprint(model: Model) -> int:
    if model.kind != "default":
        raise ValueError(f"the model in {model.folder} is not for the default codec")
    files = b"".join(model.read(name) for name in _DECODING_FILES if name in model.file_names)
    return int.from_bytes(hashlib.sha256(files).digest()[:4])
