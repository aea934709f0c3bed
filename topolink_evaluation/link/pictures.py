"""The pictures of a study: a folder's images, and other kinds of picture made from them."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from topolink import samples
from topolink.sources import images
from topolink_trainer.data import load_thumbnails

_CROP = 256

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Picture:
    """Names an image without holding it, so that memory does not grow with the folder."""

    name: str
    source: Path | images.Picture  # only what was given in memory is held
    digest: str  # of the pixels

    @property
    def seed(self) -> int:
        """Each picture meets noise of its own, whatever else the folder holds."""
        return int(self.digest[:7], 16)

    def load(self, kind: str = "photo") -> images.Picture:
        whole = _load(self.source, self.digest) if isinstance(self.source, Path) else self.source
        made = KINDS[kind](whole.rgb, np.random.default_rng(self.seed))
        return whole if made is whole.rgb else images.Picture(made)


def survey(given: str | os.PathLike[str] | Iterable[images.ImageLike]) -> list[Picture]:
    """Every image is read once now, so that a bad file stops the study before it starts."""
    if isinstance(given, str | os.PathLike):
        folder = Path(given)
        if (tiles := load_thumbnails(str(folder), "test")) is None:
            return [_surveyed(path, path.relative_to(folder).as_posix()) for path in images.find(folder)]
        given = tiles
    found = [_surveyed(each, f"{number:05}") for number, each in enumerate(given)]
    if not found:
        raise ValueError("there are no images to evaluate")
    return found


def _surveyed(source: images.ImageLike, name: str) -> Picture:
    picture = images.read(source)
    for note in picture.notes:
        logger.warning("%s: %s", name, note)
    return Picture(
        name, Path(source) if isinstance(source, str | os.PathLike) else picture, _digest(picture.values)
    )


def fingerprint(pictures: Sequence[Picture]) -> str:
    """The same for the same pixels, under any names and in any format."""
    return hashlib.sha256("".join(sorted(picture.digest for picture in pictures)).encode()).hexdigest()[:16]


@lru_cache(maxsize=1)
def _load(path: Path, _digest: str) -> images.Picture:
    return images.read(path)


def _digest(image: np.ndarray) -> str:
    return hashlib.sha256(repr(image.shape).encode() + image.tobytes()).hexdigest()[:16]


def _crop(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top, left = (rng.integers(max(0, side - _CROP) + 1) for side in image.shape[:2])
    return image[top : top + _CROP, left : left + _CROP]


def _small(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    width, height = rng.integers(24, 65, 2).tolist()
    return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS))


def _flat(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    crop, contrast = _crop(image, rng), rng.choice([0, 0.05, 0.1])
    return (contrast * crop + (1 - contrast) * crop.mean((0, 1))).round().astype(np.uint8)


KINDS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "photo": lambda image, rng: image,
    "small": _small,
    "dark": lambda image, rng: _crop(image, rng) // 5,
    "flat": _flat,
    "jpeg": lambda image, rng: samples.as_jpeg(_crop(image, rng), int(rng.integers(50, 96))),
    "text": lambda image, rng: samples.text(rng, 200, 300),
    "sparse-text": lambda image, rng: samples.sparse_text(rng, _CROP, _CROP),
    "line-art": lambda image, rng: samples.line_art(rng, _CROP, _CROP),
    "stars": lambda image, rng: samples.stars(rng, _CROP, _CROP),
    "specks": lambda image, rng: samples.specks(rng, _CROP, _CROP),
}
