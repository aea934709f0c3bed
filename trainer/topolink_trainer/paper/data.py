"""What the paper's systems train on: CIFAR-10, sheets of thumbnails, or crops of a folder's images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topolink.sources import images
from topolink_trainer.data import TILE, Pictures, augment, hold_out, load_all, load_thumbnails

_HELD_OUT_PIXELS = 500 * TILE**2


@dataclass(frozen=True)
class Crops:
    pictures: Pictures
    side: int
    held_out: np.ndarray  # (n, side, side, 3), to validate and calibrate on

    @classmethod
    def of(cls, source: str, side: int) -> "Crops":
        count = _HELD_OUT_PIXELS // side**2
        if (thumbnails := load_thumbnails(source, "train")) is None:
            photos, kept = hold_out(load_all(images.find(Path(source))), source)
            rng, pictures = np.random.default_rng(0), Pictures(kept)
            return cls(
                Pictures(photos), side, np.stack([pictures.crop(rng, side, side) for _ in range(count)])
            )
        if side != TILE or len(thumbnails) < 10:
            raise ValueError(
                f"{source} has only {len(thumbnails):,} images of 32x32; this needs 10 of {side}x{side}"
            )
        count = min(count, len(thumbnails) // 10)
        return cls(Pictures([], thumbnails[:-count]), side, thumbnails[-count:])

    def batch(self, rng: np.random.Generator, count: int) -> np.ndarray:
        if self.pictures.photos:
            return np.stack([self.pictures.crop(rng, self.side, self.side) for _ in range(count)])
        return np.stack([augment(rng, tile) for tile in rng.choice(self.pictures.tiles, count)])
