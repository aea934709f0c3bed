"""AVIF 4:4:4 tuned for PSNR, which stands in for BPG. Only the AV1 units are sent, without the container."""

import io
import struct
from functools import cache

from PIL import Image

from .codec import DigitalCodec

_DELIMITER = b"\x12\x00"  # AV1's temporal delimiter, which opens every stream
_THOROUGH_PIXELS = 1_000_000  # up to here the encoder runs at speed 4, above at 7


class Avif(DigitalCodec):
    format = "AVIF"

    def compress(self, picture: Image.Image, level: int) -> bytes:
        return _file(picture, level).partition(b"mdat" + _DELIMITER)[2]

    def restore(self, bits: bytes, size: tuple[int, int]) -> bytes:
        """Of the container only the size and two lengths vary."""
        units, file = _DELIMITER + bits, bytearray(_container())
        struct.pack_into(">II", file, file.index(b"ispe") + 8, *size)
        struct.pack_into(">I", file, file.index(b"iloc") + 22, len(units))
        struct.pack_into(">I", file, len(file) - 8, len(units) + 8)
        return bytes(file + units)


def _file(picture: Image.Image, level: int) -> bytes:
    speed, file = 4 if picture.width * picture.height <= _THOROUGH_PIXELS else 7, io.BytesIO()
    picture.save(
        file,
        "AVIF",
        quality=level,
        speed=speed,
        subsampling="4:4:4",
        autotiling=False,
        advanced={"tune": "psnr"},
    )
    return file.getvalue()


@cache
def _container() -> bytes:
    return _file(Image.new("RGB", (8, 8)), 0).partition(b"mdat")[0] + b"mdat"
