"""JPEG, JPEG 2000 and WebP, each with the settings that give it the most PSNR for its bytes."""

import io
import struct

from PIL import Image

from .codec import BEST_LEVEL, DigitalCodec

_JFIF_END = 20  # bytes: the start of the image, and the JFIF segment
_COARSEST_STEP = 255  # of JPEG's quantiser
_RIFF_HEADER = 20  # bytes, before WebP's VP8 frame
_HIGHEST_COMPRESSION = 2000  # of JPEG 2000, at level 0


def _saved(picture: Image.Image, image_format: str, **options: object) -> bytes:
    picture.save(file := io.BytesIO(), image_format, **options)
    return file.getvalue()


class Jpeg(DigitalCodec):
    """Flat quantiser tables, which beat the usual perceptual ones in PSNR, and optimised Huffman codes."""

    format = "JPEG"

    def compress(self, picture: Image.Image, level: int) -> bytes:
        step = round(_COARSEST_STEP ** (1 - level / BEST_LEVEL))
        subsampling = "4:4:4" if level > BEST_LEVEL // 2 else "4:2:0"
        tables = [[step] * 64, [step if level > BEST_LEVEL // 2 else -(-step // 2)] * 64]
        return _saved(picture, "JPEG", qtables=tables, subsampling=subsampling, optimize=True)[_JFIF_END:]

    def restore(self, bits: bytes, size: tuple[int, int]) -> bytes:
        return b"\xff\xd8" + bits


class Jpeg2000(DigitalCodec):
    """The bare codestream, with the 9/7 wavelet and the colour transform."""

    format = "JPEG2000"

    def compress(self, picture: Image.Image, level: int) -> bytes:
        compression = _HIGHEST_COMPRESSION ** (1 - level / BEST_LEVEL)
        options = {"no_jp2": True, "irreversible": True, "mct": 1, "comment": " "}
        return _saved(picture, "JPEG2000", quality_layers=[compression], **options)


class Webp(DigitalCodec):
    """The bare VP8 frame, which is always 4:2:0."""

    format = "WEBP"

    def compress(self, picture: Image.Image, level: int) -> bytes:
        return _saved(picture, "WEBP", quality=100 * level / BEST_LEVEL, method=6)[_RIFF_HEADER:]

    def restore(self, bits: bytes, size: tuple[int, int]) -> bytes:
        return struct.pack("<4sI8sI", b"RIFF", len(bits) + 12, b"WEBPVP8 ", len(bits)) + bits
