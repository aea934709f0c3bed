"""A picture as the set-up describes it, and as the receiver delivers it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topolink import limits
from topolink.settings import PICTURE
from topolink.sources.base import Sink, SourceInfo

from .scale import Scale

COLOUR, GREY, DEEP = "colour", "grey", "deep"  # deep: one channel of more than 8 bits, whose scale is sent


@dataclass(frozen=True)
class PictureInfo(SourceInfo):
    height: int
    width: int
    pixel_format: str = COLOUR

    kind, ratio_limit, has_psnr = PICTURE, limits.MAX_RATIO, True

    def __post_init__(self) -> None:
        limits.check_image_size(self.height, self.width)
        if self.pixel_format not in _SINKS:
            raise ValueError(f"pixel_format must be one of {', '.join(_SINKS)}")

    def __str__(self) -> str:
        return f"{self.width}x{self.height} image"

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def size(self) -> int:
        return 3 * self.pixels

    @property
    def longest_message(self) -> int:
        return 2 * self.size

    def sink(self) -> Sink:
        return _SINKS[self.pixel_format]()


class _ColourSink(Sink):
    _scale: Scale | None = None

    def deliver(self, decoded: Any) -> Any:
        from .picture import Picture  # which describes itself with this module

        return decoded and Picture(decoded.image, self._scale)


class _GreySink(_ColourSink):
    def refine(self, decoded: Any) -> Any:
        linear = decoded.linear
        return replace(
            decoded,
            image=_without_colour(decoded.image),
            linear=linear and (lambda: _without_colour(linear())),
        )


class _DeepSink(_GreySink):
    def read_preamble(self, message: bytes) -> bytes:
        self._scale, rest = Scale.unpack(message)
        return rest

    def rounding_loss_db(self, target_psnr: float) -> float:
        return self._scale.rounding_loss_db(target_psnr) if self._scale else 0.0

    def deliver(self, decoded: Any) -> Any:
        return self._scale and super().deliver(decoded)


_SINKS = {COLOUR: _ColourSink, GREY: _GreySink, DEEP: _DeepSink}


def _without_colour(rgb: np.ndarray) -> np.ndarray:
    """The nearest grey picture: the rounded mean of the channels."""
    total = np.add(rgb[..., 0], rgb[..., 1], dtype=np.uint16) + rgb[..., 2]
    return np.stack([((total + 1) // 3).astype(np.uint8)] * 3, -1)
