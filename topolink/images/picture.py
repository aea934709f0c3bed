"""A picture as the link takes it and gives it back."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from topolink import quality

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
        return cls(_as_rgb(levels.round(out=levels).astype(np.uint8)), scale, values, notes)

    @cached_property
    def pixel_format(self) -> str:
        """One of `messages.PIXEL_FORMATS`."""
        if self.scale:
            return "deep"
        is_grey = all((row == row[:, :1]).all() for row in self.rgb)  # which stops at the first colour
        return "grey" if is_grey else "colour"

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

    def mse(self, received: "Picture") -> float:
        """In levels of 255."""
        if not self.scale:
            return quality.mse(self.rgb, received.rgb)
        errors = self.scale.levels(received.values)
        errors -= self.scale.levels(self.values)
        return float(np.vdot(errors, errors)) / errors.size


def mid_grey(height: int, width: int) -> np.ndarray:
    return np.full((height, width, 3), _MID_GREY, np.uint8)


def without_colour(rgb: np.ndarray) -> np.ndarray:
    """The nearest grey picture: the rounded mean of the channels."""
    total = np.add(rgb[..., 0], rgb[..., 1], dtype=np.uint16) + rgb[..., 2]
    return _as_rgb(((total + 1) // 3).astype(np.uint8))


def _as_rgb(grey: np.ndarray) -> np.ndarray:
    return np.stack([grey] * 3, -1)
