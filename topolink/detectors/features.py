"""The promise that an ACK keeps small things: the feature distance is at most so many levels.

The transmitter foresees the picture, has the codec emphasise what would be lost, and sends probes where a
tile still comes near the limit. The receiver names the tiles whose probes are far off.

The side information is the count of 4-byte words that follow, the most error that the decoder may expect (one
byte), and the range-coded probes. The count is as many bytes of 255 as fit in it, then the remainder.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from topolink.codecs.base import TOKEN, Foresight, Reconstruction
from topolink.codecs.entropy import (
    RangeDecoder,
    RangeEncoder,
    read_counted,
    write_counted,
)
from topolink.sources.images import quality
from topolink.tda.feature_distance import TILE, by_squares, grid, largest_errors

from .probes import Probes

# As shares of the limit, or in deviations of the noise. Each trades broken promises against channel uses.
_AIM_DEVIATIONS = 1.0  # that the transmitter plans to leave between a foreseen distance and the limit
_NOISE_DEVIATIONS = 3.5  # that the limit should hold, since noise alone can make a feature
_USUAL_DEVIATIONS = 3.8  # of a photo's whole error, that the limit should hold before any emphasis
_PROBE_DEVIATIONS = 2.4  # a feature that lies within so many of the limit is probed
_PROBED_GAPS = (0.25, 0.62)  # a gap below these is never probed, and one above them always
_USUAL_CREST, _CREST_POWER = 3.5, 1.4  # a token's largest deviation from its mean, over the RMS
# A probe's tolerance: at the first verdict, in a tile just mended, and in a tile that has passed. This
# hysteresis keeps a later burst from failing tiles that had barely passed.
_FIRST_TOLERANCE, _MENDED_TOLERANCE, _PASSED_TOLERANCE = 0.85, 0.94, 1.02
_NOISE_SLACK_DB, _NOISE_STEP_DB = 0.5, 0.25
_UNMODELLED_NOISE = 1.2  # allowed for on a mismatched channel, as a multiple of the estimated noise
_MOST_PROBES = 15  # of a tile


@dataclass(frozen=True)
class Findings:
    """What stands in the way of an ACK."""

    failing_tiles: tuple[int, ...] = ()  # numbered row by row
    excess_noise_db: float = 0.0  # above what the transmitter foresaw, so that its probes may not suffice


class FeatureJudge:
    def __init__(self, limit: float, probes: type[Probes] = Probes) -> None:
        self._limit, self._probes = limit, probes(limit)
        self.usual_mse = (limit / _USUAL_DEVIATIONS) ** 2
        self._tolerances: Mapping[int, float] = defaultdict(lambda: _FIRST_TOLERANCE)  # by tile

    def shortfall_db(self, original: np.ndarray, foresight: Foresight) -> np.ndarray:
        """For each token, by how much its errors should fall. The blame goes by their largest errors."""
        errors, noise = largest_errors(original, foresight.image, TOKEN).max(2), _peak_noise(foresight)
        least = (self._limit - _AIM_DEVIATIONS * _of_tiles(noise)).clip(0)
        distances = self._probes.distances(original, foresight.image, least) / _of_tiles(errors).clip(1)
        shares = distances.clip(max=1).repeat(TILE // TOKEN, 0).repeat(TILE // TOKEN, 1)
        risk = errors * shares[: len(errors), : errors.shape[1]] + _AIM_DEVIATIONS * noise
        return 20 * np.log10(np.maximum(risk, _NOISE_DEVIATIONS * noise).clip(1e-3) / self._limit)

    def side_info(self, original: np.ndarray, foresight: Foresight, spare_bytes: int) -> bytes:
        """If the probes take more than `spare_bytes`, none is sent, and no noise is low enough for an ACK."""
        thresholds = (self._limit - _PROBE_DEVIATIONS * _of_tiles(_peak_noise(foresight))).clip(
            *(self._limit * share for share in _PROBED_GAPS)
        )
        distances = self._probes.distances(original, foresight.image, thresholds)
        found = (
            probe
            for tile in np.flatnonzero(distances > thresholds).tolist()
            for probe in islice(
                self._probes.find(
                    original, foresight.image, tile, thresholds.flat[tile], distances.flat[tile]
                ),
                _MOST_PROBES,
            )
        )
        probes = np.array(list(islice(found, max(0, spare_bytes) + 1)), np.int32)  # each takes over a byte
        words = self._write(probes, distances.size)
        if words.nbytes > max(0, spare_bytes):
            return bytes([0, 255])
        headroom_db = 0.0 if len(probes) else max(0.0, -self.shortfall_db(original, foresight).max())
        least_db = quality.psnr_of(foresight.weighted_mse) - _NOISE_SLACK_DB - headroom_db
        count = b"\xff" * (len(words) // 255) + bytes([len(words) % 255])
        return (
            count + bytes([min(max(int(least_db / _NOISE_STEP_DB), 0), 255)]) + words.astype(">u4").tobytes()
        )

    def side_info_size(self, message: bytes) -> int:
        full = len(message) - len(message.lstrip(b"\xff"))
        return full + 2 + 4 * sum(message[: full + 1])

    def judge(self, side_info: bytes, seen: Reconstruction, channel_fits: bool = True) -> Findings:
        rest = side_info.lstrip(b"\xff")
        if len(side_info) != self.side_info_size(side_info):
            raise ValueError("the bits received do not start with probes")
        probes = self._read(
            np.frombuffer(rest[2:], ">u4").astype(np.uint32), math.prod(grid(*seen.image.shape[:2]))
        )
        failing = {
            tile
            for tile, *where, value in probes.tolist()
            if abs(self._probes.measure(seen.image, tile, *where) - value * self._probes.step)
            > self._limit * self._tolerances[tile]
        }
        self._tolerances = defaultdict(lambda: _PASSED_TOLERANCE, dict.fromkeys(failing, _MENDED_TOLERANCE))
        unmodelled = 0 if channel_fits or not seen.noise_mse else _UNMODELLED_NOISE * seen.noise_mse()
        excess_db = rest[1] * _NOISE_STEP_DB - quality.psnr_of(seen.weighted_mse + unmodelled)
        return Findings(tuple(sorted(failing)), max(0.0, excess_db))

    def _write(self, probes: np.ndarray, tiles: int) -> np.ndarray:
        coder = RangeEncoder()
        if len(probes):
            columns = np.ascontiguousarray(probes.T)
            write_counted(np.bincount(columns[0], minlength=tiles), _MOST_PROBES + 1, coder)
            self._probes.write(columns[1:], coder)
        return coder.get_compressed()

    def _read(self, words: np.ndarray, tiles: int) -> np.ndarray:
        if not len(words):
            return np.zeros((0, 5), int)
        coder = RangeDecoder(words)
        try:
            counts = read_counted(coder, tiles, _MOST_PROBES + 1)
            fields = self._probes.read(coder, int(counts.sum()))
        except AssertionError as error:  # how constriction reports words that no encoder writes
            raise ValueError("the bits received do not start with probes") from error
        return np.stack([np.arange(tiles).repeat(counts), *fields], 1)


def _peak_noise(foresight: Foresight) -> np.ndarray:
    """Each token's noise where it is strongest. It gathers where the detail does, as on a lone star."""
    return foresight.noise * np.maximum(_crests(foresight.image) / _USUAL_CREST, 1) ** _CREST_POWER


def _crests(image: np.ndarray) -> np.ndarray:
    grey = np.add(image[..., 0], image[..., 1], dtype=np.uint16) + image[..., 2]
    count, total, squares = (
        by_squares(np.add, each, TOKEN, np.uint32)
        for each in (np.broadcast_to(np.uint16(1), grey.shape), grey, np.square(grey, dtype=np.uint32))
    )
    mean, highest, lowest = (
        total / count,
        by_squares(np.maximum, grey, TOKEN),
        by_squares(np.minimum, grey, TOKEN),
    )
    return np.maximum(highest - mean, mean - lowest) / (np.sqrt(abs(squares / count - mean * mean)) + 1)


def _of_tiles(of_tokens: np.ndarray) -> np.ndarray:
    """The largest value among each tile's tokens."""
    return by_squares(np.maximum, of_tokens, TILE // TOKEN)
