"""The search that all digital baselines share: the best quality that fits, or the least that is enough.

The bits are one byte for how often the picture was halved to fit, then the format's own.
"""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile

import numpy as np
from PIL import Image

from topolink.codecs.base import Codec, Encoder, EncodingPlan, Goal, Reconstruction
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.sources.images import quality

BEST_LEVEL = 100
_DB_PER_LEVEL, _LOG_SIZE_PER_LEVEL = 0.17, 0.035  # typical slopes, which guide the search
_ONE_SHOT_PILOT_BOOST = 3  # a poor channel estimate fails bits that nothing will mend
_LADDER_STEP, _HOPELESS = 5, 1.5  # levels tried from the top, until one is so many times too large
_SMALLEST_SIDE = 8  # to which a picture is halved


class DigitalCodec(Codec):
    """Subclass this for a format that Pillow reads."""

    exact = True
    format: str  # Pillow's name for it

    def compress(self, picture: Image.Image, level: int) -> bytes:
        """The bits at a quality from 0 to BEST_LEVEL. What the receiver can restore may be left out."""
        raise NotImplementedError

    def restore(self, bits: bytes, size: tuple[int, int]) -> bytes:
        """The whole file, for a picture of (width, height)."""
        return bits

    def encoder(self, image: np.ndarray) -> "DigitalEncoder":
        return DigitalEncoder(self, image)

    def decoder(self, bits: bytes, *shape: int) -> "DigitalDecoder":
        return DigitalDecoder(self.decode(bits, *shape))

    def encode(self, image: np.ndarray, level: int, halvings: int) -> bytes:
        height, width, _ = image.shape
        picture = Image.fromarray(image).resize(_reduced(height, width, halvings), Image.Resampling.LANCZOS)
        return bytes([halvings]) + self.compress(picture, level)

    def decode(self, bits: bytes, height: int, width: int) -> np.ndarray:
        size = _reduced(height, width, int.from_bytes(bits[:1]))
        try:
            with Image.open(io.BytesIO(self.restore(bits[1:], size)), formats=[self.format]) as picture:
                if picture.size != size:
                    raise ValueError("it has another size")
                return np.array(picture.resize((width, height), Image.Resampling.LANCZOS).convert("RGB"))
        except (OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"the bits received are not a picture in {self.format}") from error


class DigitalEncoder(Encoder):
    def __init__(self, codec: DigitalCodec, image: np.ndarray) -> None:
        self._codec, self._image, self._psnr_db = codec, image, 0.0
        self._encode = cache(partial(codec.encode, image))

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        boost = 1 if goal.feedback else _ONE_SHOT_PILOT_BOOST
        extra_pilots = round(boost * math.sqrt(goal.symbols) / 2)
        spare = link_estimate.spare(goal.symbols) if goal.feedback else extra_pilots
        most = max(1, link_estimate.bytes_in(goal.symbols - spare))
        bits = self._enough(goal.psnr_db) if goal.psnr_db is not None else None
        if bits is None or len(bits) > most:
            bits = self._fitting(most)
        self._psnr_db = self._score(bits)
        return EncodingPlan(bits, pilot_boost=boost, exact_psnr_db=self._psnr_db)

    def forecast_db(self) -> float:
        return self._psnr_db

    def symbols_for(self, psnr_db: float, link_estimate: LinkEstimate, most: int) -> int:
        return 0

    def _enough(self, psnr_db: float) -> bytes:
        short = _last_below(lambda level: (self._score(self._encode(level, 0)) - psnr_db) / _DB_PER_LEVEL)
        found = self._encode(level := min(short + 1, BEST_LEVEL), 0)
        # A drawing can be smaller at a high quality, where the encoder takes other tools for it.
        higher = (self._encode(each, 0) for each in range(BEST_LEVEL, level, -_LADDER_STEP))
        smaller = [
            bits
            for bits in takewhile(lambda bits: len(bits) < _HOPELESS * len(found), higher)
            if len(bits) < len(found)
        ]
        return min([found, *(bits for bits in smaller if self._score(bits) >= psnr_db)], key=len)

    def _fitting(self, most: int) -> bytes:
        halvings = 0
        while True:
            level = self._level_within(most, halvings)
            if level >= 0 or max(self._image.shape[:2]) >> halvings <= _SMALLEST_SIDE:
                return self._encode(max(level, 0), halvings)
            halvings += 1

    def _level_within(self, most: int, halvings: int) -> int:
        return _last_below(
            lambda level: math.log(len(self._encode(level, halvings)) / (most + 0.5)) / _LOG_SIZE_PER_LEVEL
        )

    def _score(self, bits: bytes) -> float:
        return quality.psnr_db(self._image, self._codec.decode(bits, *self._image.shape[:2]))


@dataclass(frozen=True)
class DigitalDecoder:
    image: np.ndarray

    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        return Reconstruction(self.image)


def _last_below(excess: Callable[[int], float]) -> int:
    """The highest quality level whose excess is negative, or -1. An excess is measured roughly in levels."""
    low, high, level = -1, BEST_LEVEL + 1, 50
    while high - low > 1:
        miss = excess(level)
        low, high = (level, high) if miss < 0 else (low, level)
        level = min(max(round(level - miss), low + 1), high - 1)
    return low


def _reduced(height: int, width: int, halvings: int) -> tuple[int, int]:
    return -(-width >> halvings), -(-height >> halvings)
