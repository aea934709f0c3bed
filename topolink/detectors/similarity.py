"""The detectors of the paper's system. Each gives tiles a similarity, and ACKs above a threshold."""

from typing import ClassVar, cast

import numpy as np

from topolink.codecs.base import Codec, EncodingPlan
from topolink.codecs.paper.codec import PaperCodec
from topolink.codecs.paper.tiles import thumbnails
from topolink.messages import Estimate
from topolink.models import Model
from topolink.sources.images import quality

from . import thresholds
from .base import Arrival, Context, Detector

HEADER_BITS = 32
_MOST_TILES = 16  # that are judged, evenly spread


def headers(codec: PaperCodec, tiles: np.ndarray) -> np.ndarray:
    """(n, 32) bool: Sim32's header for each original tile."""
    return codec.model.run("sim32-header", codec.encode(tiles, codec.topology(tiles)))[0] > 0


def calibration(codec: PaperCodec) -> dict[str, np.ndarray]:
    if f"{thresholds.TABLES}.safetensors" not in codec.model.file_names:
        raise ValueError(f"the system {codec.specification.system} has none of the paper's detectors")
    return codec.model.once(Model.tables, thresholds.TABLES)


class Similarity(Detector):
    stored_as: ClassVar[str]  # in a model folder

    def __init__(self, codec: PaperCodec) -> None:
        self._codec, self._thresholds = codec, calibration(codec)

    @classmethod
    def suits(cls, codec: Codec) -> bool:
        return codec.carries_topology

    @classmethod
    def build(cls, context: Context) -> Detector:
        return cls(cast(PaperCodec, context.codec))

    @staticmethod
    def measure(codec: PaperCodec, tiles: np.ndarray, features: np.ndarray, header: np.ndarray) -> np.ndarray:
        """(n,) from 0 to 1, for the tiles and TDA features that were decoded, and the header's bits."""
        raise NotImplementedError

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        seen = arrival.reconstruction
        tiles, places = self._sample(seen.image)
        assert seen.features is not None
        header = np.unpackbits(np.frombuffer(side_info, np.uint8))
        found = self.measure(self._codec, tiles, seen.features[places], header)
        tiles_db = thresholds.psnr_db(self._thresholds, self.stored_as, found)
        return Estimate.exactly(quality.psnr_of(float(np.mean([quality.mse_of(each) for each in tiles_db]))))

    def _sample(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tiles that are judged, and their places among all."""
        tiles = self._codec.tiling(*image.shape[:2]).cut(image)
        places = np.linspace(0, len(tiles) - 1, min(len(tiles), _MOST_TILES)).astype(int)
        return tiles[places], places


class TdaComputation(Similarity):
    stored_as = "tda"

    @staticmethod
    def measure(codec: PaperCodec, tiles: np.ndarray, features: np.ndarray, header: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.sqrt(np.square(codec.topology(tiles) - features).mean(1)))


class TdaRecovery(Similarity):
    stored_as = "tda-recovery"

    @staticmethod
    def measure(codec: PaperCodec, tiles: np.ndarray, features: np.ndarray, header: np.ndarray) -> np.ndarray:
        return codec.model.run("tda-recovery", thumbnails(tiles) / np.float32(255), features)[0]


class Sim32(Similarity):
    stored_as = "sim32"

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        return np.packbits(headers(self._codec, self._sample(image)[0])).tobytes()

    def side_info_size(self, message: bytes) -> int:
        return len(message)

    @staticmethod
    def measure(codec: PaperCodec, tiles: np.ndarray, features: np.ndarray, header: np.ndarray) -> np.ndarray:
        if header.size != HEADER_BITS * len(tiles):
            raise ValueError("the bits received are not a header for each tile judged")
        signs = np.where(header.reshape(-1, HEADER_BITS), np.float32(1), np.float32(-1))
        return codec.model.run("sim32", signs, codec.encode(tiles, features))[0]


MEASURES = {each.stored_as: each.measure for each in (TdaRecovery, TdaComputation, Sim32)}
