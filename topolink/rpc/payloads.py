"""Each kind of source on the wire: in the set-up, as an upload, and as a result."""

from collections.abc import Callable
from typing import Any

import numpy as np

from topolink import memory
from topolink.settings import COMPLEX, PICTURE
from topolink.sources import images
from topolink.sources.base import SourceInfo
from topolink.sources.complexes.info import ComplexInfo
from topolink.sources.images.info import COLOUR, PictureInfo
from topolink.sources.images.scale import Scale


def read_info(setup: Any) -> SourceInfo:
    if setup.simplices:
        return ComplexInfo(tuple(setup.simplices))
    return PictureInfo(setup.height, setup.width, setup.pixel_format or COLOUR)


class _Pictures:
    def write_upload(self, picture: images.Picture, head: Any) -> bytes:
        head.raw_width, head.raw_scale = picture.rgb.shape[1], picture.preamble
        return picture.rgb.tobytes()

    def read_upload(self, data: bytearray, head: Any, started: Any, reserve: Callable[[int], None]) -> Any:
        if head.raw_width:
            if len(data) % (3 * head.raw_width):
                raise ValueError(f"{len(data):,} bytes are not whole rows of {head.raw_width} RGB pixels")
            picture = _raw(data, head.raw_width, head.raw_scale)
        else:
            reserve(memory.TRANSMITTER.of(images.size_of(file := bytes(data))))
            picture = images.read(file)
        started.notes.extend(picture.notes)
        started.needs_tiff = images.own_format(picture) == "TIFF"
        return picture

    def write_result(self, picture: images.Picture, request: Any) -> tuple[bytes, bytes]:
        """The picture in the form asked for, and its packed scale if that form leaves it out."""
        if request.raw:
            return picture.rgb.tobytes(), picture.preamble
        if not request.tiff and images.own_format(picture) == "TIFF":
            raise ValueError("PNG cannot hold this picture's values as they are: ask for TIFF")
        return images.encode(picture, "TIFF" if request.tiff else "PNG"), b""

    def read_result(self, data: bytearray, scale: bytes, info: SourceInfo) -> Any:
        return _raw(data, info.shape[1], scale)

    def size(self, picture: images.Picture) -> int:
        return picture.rgb.nbytes

    def lost(self) -> tuple[bytes, bytes] | None:
        """What stands for a lost result; None if the status says it."""
        return None


def _raw(data: bytearray, width: int, scale: bytes) -> images.Picture:
    rgb = images.load(np.frombuffer(data, np.uint8).reshape(-1, width, 3))
    return images.Picture(rgb, Scale.unpack(scale)[0] if scale else None)


class _Complexes:
    """Its module is imported on first use, so that a picture does not wait for SciPy."""

    def write_upload(self, payload: Any, head: Any) -> bytes:
        from .complexes import write_complex

        return write_complex(payload)

    def read_upload(self, data: bytearray, head: Any, started: Any, reserve: Callable[[int], None]) -> Any:
        from .complexes import read_complex

        return read_complex(bytes(data))

    def write_result(self, recovery: Any, request: Any) -> tuple[bytes, bytes]:
        from .complexes import write_recovery

        return write_recovery(recovery), b""

    def read_result(self, data: bytearray, scale: bytes, info: SourceInfo) -> Any:
        from .complexes import read_recovery

        return read_recovery(bytes(data))

    def size(self, recovery: Any) -> int:
        return _BYTES_PER_SIMPLEX * len(recovery.confidence)

    def lost(self) -> tuple[bytes, bytes] | None:
        return b"", b""  # a Recovery without a complex


_BYTES_PER_SIMPLEX = 100  # of a recovery in memory, with its structure
PAYLOADS: dict[str, Any] = {PICTURE: _Pictures(), COMPLEX: _Complexes()}
