"""The digital baseline: AVIF 4:4:4 tuned for PSNR, which stands in for BPG, with its container stripped.

The bits are one byte for how often the picture was halved to fit, then the AV1 units.
"""

import io
import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from topolink import quality
from topolink.radio.outlook import Outlook

from .base import Draft, Goal, Reconstruction, Stretch

_DELIMITER = b"\x12\x00"  # AV1's temporal delimiter, which opens every stream
_THOROUGH_PIXELS = 1_000_000  # up to here the encoder runs at speed 4, above at 7
_BEST = 100
_DB_PER_LEVEL, _LOG_SIZE_PER_LEVEL = 0.17, 0.035  # typical slopes, which guide the search


class DigitalCodec:
    exact = True

    def encoder(self, image: np.ndarray) -> "DigitalEncoder":
        return DigitalEncoder(image)

    def decoder(self, bits: bytes, height: int, width: int) -> "DigitalDecoder":
        return DigitalDecoder(_decode(bits, height, width))


class DigitalEncoder:
    def __init__(self, image: np.ndarray) -> None:
        self._image, self._psnr_db = image, 0.0
        self._encode = cache(lambda level, halvings: _encode(image, level, halvings))

    def plan(self, outlook: Outlook, goal: Goal) -> Draft:
        most = max(1, outlook.bytes_in(goal.symbols - goal.feedback * outlook.spare(goal.symbols)))
        bits = self._enough(goal.psnr_db) if goal.psnr_db is not None else None
        if bits is None or len(bits) > most:
            bits = self._fitting(most)
        self._psnr_db = self._score(bits)
        return Draft(bits, exact_psnr_db=self._psnr_db)

    def forecast_db(self) -> float:
        return self._psnr_db

    def symbols_for(self, psnr_db: float, outlook: Outlook, most: int) -> int:
        return 0

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        raise ValueError("the digital codec has no analog symbols")

    def _enough(self, psnr_db: float) -> bytes:
        short = _last_below(lambda level: (self._score(self._encode(level, 0)) - psnr_db) / _DB_PER_LEVEL)
        return self._encode(min(short + 1, _BEST), 0)

    def _fitting(self, most: int) -> bytes:
        halvings = 0
        while True:
            level = self._level_within(most, halvings)
            if level >= 0 or max(self._image.shape[:2]) >> halvings <= 8:
                return self._encode(max(level, 0), halvings)
            halvings += 1

    def _level_within(self, most: int, halvings: int) -> int:
        return _last_below(
            lambda level: math.log(len(self._encode(level, halvings)) / (most + 0.5)) / _LOG_SIZE_PER_LEVEL
        )

    def _score(self, bits: bytes) -> float:
        return quality.psnr_db(self._image, _decode(bits, *self._image.shape[:2]))


@dataclass(frozen=True)
class DigitalDecoder:
    image: np.ndarray

    def decode(self, stretches: Sequence[Stretch]) -> Reconstruction:
        return Reconstruction(self.image, lambda: self.image)


def _last_below(excess: Callable[[int], float]) -> int:
    """The highest quality level whose excess is negative, or -1. An excess is measured roughly in levels."""
    low, high, level = -1, _BEST + 1, 50
    while high - low > 1:
        miss = excess(level)
        low, high = (level, high) if miss < 0 else (low, level)
        level = min(max(round(level - miss), low + 1), high - 1)
    return low


def _avif(picture: Image.Image, level: int) -> bytes:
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


def _reduced(height: int, width: int, halvings: int) -> tuple[int, int]:
    return -(-width >> halvings), -(-height >> halvings)


def _encode(image: np.ndarray, level: int, halvings: int) -> bytes:
    height, width, _ = image.shape
    picture = Image.fromarray(image).resize(_reduced(height, width, halvings), Image.Resampling.LANCZOS)
    return bytes([halvings]) + _avif(picture, level).partition(b"mdat" + _DELIMITER)[2]


@cache
def _container() -> bytes:
    return _avif(Image.new("RGB", (8, 8)), 0).partition(b"mdat")[0] + b"mdat"


def _decode(bits: bytes, height: int, width: int) -> np.ndarray:
    """Put the units back in a container, of which only the size and two lengths vary."""
    units, file = _DELIMITER + bits[1:], bytearray(_container())
    struct.pack_into(">II", file, file.index(b"ispe") + 8, *_reduced(height, width, int.from_bytes(bits[:1])))
    struct.pack_into(">I", file, file.index(b"iloc") + 22, len(units))
    struct.pack_into(">I", file, len(file) - 8, len(units) + 8)
    try:
        with Image.open(io.BytesIO(file + units), formats=["AVIF"]) as picture:
            return np.array(picture.resize((width, height), Image.Resampling.LANCZOS).convert("RGB"))
    except (OSError, RuntimeError, SyntaxError, ValueError) as error:
        raise ValueError("the bits received are not an AV1 picture") from error
