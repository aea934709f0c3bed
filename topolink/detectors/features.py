"""The promise that an ACK keeps small things: the feature distance is at most so many levels.

The transmitter foresees the picture, has the codec emphasise what would be lost, and sends the original's
long bars. The receiver names the tiles that it cannot prove to be within the limit.

The side information is the count of 4-byte words that follow, and the coded barcodes. The count is as many
bytes of 255 as fit in it, then the remainder.
"""

import numpy as np

from topolink.codecs.base import TOKEN, Foresight
from topolink.codecs.entropy import RangeEncoder, bytes_of, decoding
from topolink.tda.barcodes import Barcodes, Quantiser
from topolink.tda.feature_distance import TILE, by_squares, grid, largest_errors, tile_distances

from . import barcode_coding

# As shares of the limit, or in deviations of the noise. Each trades rounds against channel uses.
_AIM_DEVIATIONS = 1.0  # that the transmitter plans to leave between a foreseen distance and the limit
_NOISE_DEVIATIONS = 3.5  # that the limit should hold, since noise alone can make a feature
_USUAL_DEVIATIONS = 3.8  # of a photo's whole error, that the limit should hold before any emphasis
_USUAL_CREST, _CREST_POWER = 3.5, 1.4  # a token's largest deviation from its mean, over the RMS
_QUANTISER_ERROR = 1 / 32  # the largest error of a bar's ends; its partner must be that much nearer
_SHORTEST = 1.7  # longer bars are always sent, since a little noise could take them past twice the limit
_GROWTH_DEVIATIONS = 3.5  # by which noise may lengthen a foreseen bar, which then needs a partner
_RESERVE = 1 / 16  # a NAK also names tiles that pass by less, or the next burst could tip them over

_NO_BARCODES = bytes(1)  # no tile can then pass


class FeatureJudge:
    def __init__(self, limit: float) -> None:
        self._limit, self._quantiser = limit, Quantiser(int(_QUANTISER_ERROR * limit + 0.5))
        self.usual_mse = (limit / _USUAL_DEVIATIONS) ** 2

    def shortfall_db(self, original: np.ndarray, foresight: Foresight) -> np.ndarray:
        """For each token, by how much its errors should fall. The blame goes by their largest errors."""
        errors, noise = largest_errors(original, foresight.image, TOKEN).max(2), _peak_noise(foresight)
        least = (self._limit - _AIM_DEVIATIONS * _of_tiles(noise)).clip(0)
        distances = self._distances(original, foresight.image, least) / _of_tiles(errors).clip(1)
        shares = distances.clip(max=1).repeat(TILE // TOKEN, 0).repeat(TILE // TOKEN, 1)
        risk = errors * shares[: len(errors), : errors.shape[1]] + _AIM_DEVIATIONS * noise
        return 20 * np.log10(np.maximum(risk, _NOISE_DEVIATIONS * noise).clip(1e-3) / self._limit)

    def side_info(self, original: np.ndarray, foresight: Foresight | None, spare_bytes: int) -> bytes:
        """No barcodes are sent without foresight, or if they take more than `spare_bytes`."""
        if not foresight:
            return _NO_BARCODES
        growth = (_GROWTH_DEVIATIONS * _of_tiles(_peak_noise(foresight))).clip(max=self._limit)
        shortest, long_from = _SHORTEST * self._limit, 2 * self._limit - growth
        barcodes = Barcodes.of(original, shortest, foresight.image, long_from, self._quantiser)
        barcode_coding.write(barcodes, coder := RangeEncoder())
        if len(coded := bytes_of(coder)) > spare_bytes:
            return _NO_BARCODES
        full, rest = divmod(len(coded) // 4, 255)
        return b"\xff" * full + bytes([rest]) + coded

    def side_info_size(self, message: bytes) -> int:
        full = len(message) - len(message.lstrip(b"\xff"))
        return full + 1 + 4 * sum(message[: full + 1])

    def failing_tiles(self, side_info: bytes, picture: np.ndarray) -> tuple[int, ...]:
        """Numbered row by row. If there are none, the picture is certain to be within the limit."""
        reserve = int(_RESERVE * self._limit)
        limits = np.array([self._limit, 2 * self._limit]) - np.array([[reserve], [0]])
        unproven = self._unproven(side_info, picture, limits.astype(np.int64))
        return tuple(np.flatnonzero(unproven).tolist()) if (unproven == len(limits)).any() else ()

    def _distances(self, original: np.ndarray, foreseen: np.ndarray, least: np.ndarray) -> np.ndarray:
        return tile_distances(original, foreseen, least)

    def _unproven(self, side_info: bytes, picture: np.ndarray, limits: np.ndarray) -> np.ndarray:
        tiles = grid(*picture.shape[:2])
        if side_info == _NO_BARCODES:
            return np.full(tiles, len(limits))
        if len(side_info) != self.side_info_size(side_info):
            raise ValueError("the bits received do not start with barcodes")
        with decoding(side_info.lstrip(b"\xff")[1:], "barcodes") as coder:
            barcodes = barcode_coding.read(coder, tiles, self._quantiser)
        return barcodes.unproven(picture, limits)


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
