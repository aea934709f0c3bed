"""A picture as the link takes it and gives it back."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from . import quality
from .info import COLOUR, DEEP, GREY, PictureInfo
from .scale import Scale

_MID_GREY = 128


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: np.ndarray = field(repr=False)  # (H, W, 3) uint8: what crosses the link
    scale: Scale | None = None  # of a one-channel picture deeper than 8 bits
    exact: np.ndarray | None = field(default=None, repr=False)  # (H, W): such a picture's values as read
    notes: tuple[str, ...] = ()  # what its file held that is not sent

    @classmethod
    def deep(cls, values: np.ndarray, white_is_zero: bool = False, notes: tuple[str, ...] = ()) -> "Picture":
        """From (H, W) values of one of `scale.TYPES`, stretched to their own range."""
        scale = Scale.of(values, white_is_zero)
        levels = scale.levels(values)
        return cls(np.stack([levels.round(out=levels).astype(np.uint8)] * 3, -1), scale, values, notes)

    @cached_property
    def info(self) -> PictureInfo:
        height, width, _ = self.rgb.shape
        is_grey = all((row == row[:, :1]).all() for row in self.rgb)  # which stops at the first colour
        return PictureInfo(height, width, DEEP if self.scale else GREY if is_grey else COLOUR)

    @property
    def payload(self) -> np.ndarray:
        return self.rgb

    @property
    def preamble(self) -> bytes:
        return self.scale.pack() if self.scale else b""

    def rounding_loss_db(self, target_psnr: float) -> float:
        return self.scale.rounding_loss_db(target_psnr) if self.scale else 0.0

    @property
    def values(self) -> np.ndarray:
        """In the picture's own type and scale: (H, W) if it is deeper than 8 bits, else `rgb`."""
        if self.exact is not None:
            return self.exact
        return self.scale.values(self.rgb[..., 0]) if self.scale else self.rgb

    def blank(self) -> "Picture":
        """Plain grey in this picture's form: what a lost picture is scored as."""
        return Picture(mid_grey(*self.rgb.shape[:2]), self.scale)

    def psnr_db(self, received: "Picture") -> float:
        """Against this picture's own values; for a deep one, with their range as the peak."""
        return quality.psnr_of(self.mse(received))

    def feature_distance(self, received: "Picture") -> float:
        """In levels of 255; for a deep picture, of its range."""
        from topolink.tda.feature_distance import (
            feature_distance,  # reading a picture does not wait for numba
        )

        return feature_distance(self.rgb, received.rgb)

    def mse(self, received: "Picture") -> float:
        """In levels of 255."""
        if not self.scale:
            return quality.mse(self.rgb, received.rgb)
        errors = self.scale.levels(received.values)
        errors -= self.scale.levels(self.values)
        return float(np.vdot(errors, errors)) / errors.size


def mid_grey(height: int, width: int) -> np.ndarray:
    return np.full((height, width, 3), _MID_GREY, np.uint8)
