"""What the paper's systems train on: CIFAR-10, sheets of thumbnails, or crops of a folder's images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topolink.sources import images
from topolink_trainer.data import TILE, augment, load_all, load_thumbnails

_HELD_OUT_PIXELS = 500 * TILE**2
_HELD_OUT_STRIDE = 10  # one picture in so many


@dataclass(frozen=True)
class Crops:
    pictures: Sequence[np.ndarray] | np.ndarray
    side: int
    held_out: np.ndarray  # (n, side, side, 3), to validate and calibrate on

    @classmethod
    def of(cls, source: str, side: int) -> "Crops":
        count = _HELD_OUT_PIXELS // side**2
        if (thumbnails := load_thumbnails(source, "train")) is None:
            return cls._of_folder(Path(source), side, count)
        if side != TILE or len(thumbnails) < 10:
            raise ValueError(
                f"{source} has only {len(thumbnails):,} images of 32x32; this needs 10 of {side}x{side}"
            )
        count = min(count, len(thumbnails) // _HELD_OUT_STRIDE)
        return cls(thumbnails[:-count], side, thumbnails[-count:])

    @classmethod
    def _of_folder(cls, folder: Path, side: int, least: int) -> "Crops":
        """Each held-out photo gives a crop, or several to make up `least`. Only thumbnails' photos shrink."""
        paths = images.find(folder)
        photos = load_all(paths) if side == TILE else load_all(paths, None)
        if len(photos) < 2:
            raise ValueError(f"{folder} has one image: add more, so that some can be held out to validate on")
        rng, kept = np.random.default_rng(0), photos[::_HELD_OUT_STRIDE]
        del photos[::_HELD_OUT_STRIDE]
        held_out = [_crop(rng, kept[index % len(kept)], side) for index in range(max(least, len(kept)))]
        return cls(photos, side, np.stack(held_out))

    def batch(self, rng: np.random.Generator, count: int, mirrored: bool = False) -> np.ndarray:
        """Random crops, which is all that the paper does. `mirrored` also flips and transposes them."""
        crops = [
            _crop(rng, self.pictures[index], self.side)
            for index in rng.integers(len(self.pictures), size=count)
        ]
        return np.stack([augment(rng, crop) for crop in crops] if mirrored else crops)


def _crop(rng: np.random.Generator, picture: np.ndarray, side: int) -> np.ndarray:
    top, left = (rng.integers(max(0, length - side) + 1) for length in picture.shape[:2])
    crop = picture[top : top + side, left : left + side]
    return np.pad(crop, ((0, side - crop.shape[0]), (0, side - crop.shape[1]), (0, 0)), "symmetric")
