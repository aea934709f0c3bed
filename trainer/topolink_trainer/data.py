"""Training pictures: augmented crops of a folder's images, mixed with generated text and graphics."""

import glob
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from topolink import samples
from topolink.sources import images

from . import cifar

TILE = 32
_HELD_OUT = 16  # at most, and a tenth of the folder
_LONGEST_SIDE = 1024  # larger images are reduced on loading, which bounds memory

logger = logging.getLogger(__name__)


def load_all(paths: Sequence[Path], longest_side: int | None = _LONGEST_SIDE) -> list[np.ndarray]:
    """Load images; one that cannot be read is named and skipped."""

    def load(path: Path) -> np.ndarray | None:
        try:
            image = Image.fromarray(images.load(path))
        except (OSError, ValueError) as error:
            logger.warning("Skipped: %s", error)
            return None
        if longest_side:
            image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
        return np.asarray(image)

    with ThreadPoolExecutor(4) as pool:
        loaded = [image for image in pool.map(load, paths) if image is not None]
    if paths and not loaded:
        raise ValueError(f"none of the {len(paths)} images in {paths[0].parent} can be read")
    return loaded


def hold_out(photos: list[np.ndarray], source: object) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The photos to train on, and a few that are kept from training."""
    if len(photos) < 2:
        raise ValueError(f"{source} has one image: add more, so that some can be held out to validate on")
    stride = max(10, -(-len(photos) // _HELD_OUT))
    return [photo for index, photo in enumerate(photos) if index % stride], photos[::stride]


def load_thumbnails(source: str, split: str) -> np.ndarray | None:
    """A split of CIFAR-10, or the tiles of the files that a glob matches; None for any other folder."""
    path = Path(source)
    if path.exists() and ((found := cifar.read(path, split)) is not None or path.is_dir()):
        return found
    if not (sheets := sorted(map(Path, glob.glob(source)))):  # noqa: PTH207
        raise FileNotFoundError(f"{source} is not a folder, and no file matches it")
    return cut_tiles(load_all(sheets, None))


def cut_tiles(sheets: Sequence[np.ndarray]) -> np.ndarray:
    """(n, 32, 32, 3): the whole tiles of small images, or of sheets of them."""
    tiles = [
        sheet[y : y + TILE, x : x + TILE]
        for sheet in sheets
        for y in range(0, sheet.shape[0] - TILE + 1, TILE)
        for x in range(0, sheet.shape[1] - TILE + 1, TILE)
    ]
    return np.array(tiles, np.uint8).reshape(-1, TILE, TILE, 3)


class Pictures:
    """Draws random training pictures from photos and, if there are any, 32x32 thumbnails."""

    def __init__(self, photos: Sequence[np.ndarray], tiles: np.ndarray | None = None) -> None:
        self.photos = photos
        self.tiles = cut_tiles([]) if tiles is None else tiles

    def batch(self, rng: np.random.Generator, count: int, side: int) -> np.ndarray:
        """(n, s, s, 3): `count` crops of `side` pixels or, now and then, as many pixels of thumbnails."""
        if len(self.tiles) and rng.random() < 0.1:
            return self.thumbnails(rng, max(1, count * side**2 // TILE**2))
        return np.stack([self.picture(rng, side, side) for _ in range(count)])

    def thumbnails(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.stack(
            [augment(rng, tile) for tile in self.tiles[rng.integers(len(self.tiles), size=count)]]
        )

    def picture(self, rng: np.random.Generator, height: int, width: int, drawn: float = 0.05) -> np.ndarray:
        """A crop or, with the chance `drawn`, generated text or graphics."""
        kind = rng.random()
        if kind < drawn:
            return (samples.text if kind < 0.7 * drawn else samples.shapes)(rng, height, width)
        return self.crop(rng, height, width)

    def crop(self, rng: np.random.Generator, height: int, width: int) -> np.ndarray:
        photo = augment(rng, self.photos[int(rng.integers(len(self.photos)))])
        room = min(photo.shape[0] / height, photo.shape[1] / width)
        # Reducing a photo restores the fine detail that its own compression removed.
        scale = rng.uniform(1, min(room, 2)) if room > 1 and rng.random() < 0.3 else 1
        tall, wide = round(height * scale), round(width * scale)
        missing = ((0, max(0, tall - photo.shape[0])), (0, max(0, wide - photo.shape[1])), (0, 0))
        photo = np.pad(photo, missing, "symmetric") if room < 1 else photo
        top, left = rng.integers(photo.shape[0] - tall + 1), rng.integers(photo.shape[1] - wide + 1)
        crop = Image.fromarray(photo[top : top + tall, left : left + wide])
        return np.asarray(crop.resize((width, height), Image.Resampling.LANCZOS))


def augment(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Mirror at random, and sometimes transpose: upright pictures stay the more common."""
    image = image[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    return image.transpose(1, 0, 2) if rng.random() < 0.3 else image
