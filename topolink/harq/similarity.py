"""The detectors of the paper's system. Each gives tiles a similarity, and ACKs above a threshold."""

import numpy as np

from topolink import quality
from topolink.codecs.base import Draft
from topolink.codecs.paper.codec import PaperCodec
from topolink.codecs.paper.tiles import thumbnails
from topolink.messages import Estimate
from topolink.models import Model

from . import thresholds
from .evidence import Arrival

HEADER_BITS = 32
MEASURES = ("tda-recovery", "tda", "sim32")
_MOST_TILES = 16  # that are judged, evenly spread


def headers(codec: PaperCodec, tiles: np.ndarray) -> np.ndarray:
    """(n, 32) bool: Sim32's header for each original tile."""
    return codec.model.run("sim32-header", codec.encode(tiles, codec.topology(tiles)))[0] > 0


def similarities(
    name: str, codec: PaperCodec, tiles: np.ndarray, features: np.ndarray, header: np.ndarray | None = None
) -> np.ndarray:
    """(n,) from 0 to 1, for the tiles and TDA features that were decoded."""
    if name == "tda":
        return 1 / (1 + np.sqrt(np.square(codec.topology(tiles) - features).mean(1)))
    if name == "tda-recovery":
        return codec.model.run(name, thumbnails(tiles) / np.float32(255), features)[0]
    signs = np.where(np.asarray(header).reshape(-1, HEADER_BITS), np.float32(1), np.float32(-1))
    return codec.model.run(name, signs, codec.encode(tiles, features))[0]


def calibration(codec: PaperCodec) -> dict[str, np.ndarray]:
    if f"{thresholds.TABLES}.safetensors" not in codec.model.file_names:
        raise ValueError(f"the system {codec.specification.system} has none of the paper's detectors")
    return codec.model.once(Model.tables, thresholds.TABLES)


class Similar:
    def __init__(self, name: str, codec: PaperCodec) -> None:
        self._name, self._codec, self._thresholds = name, codec, calibration(codec)

    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        if self._name != "sim32":
            return b""
        return np.packbits(headers(self._codec, self._sample(image)[0])).tobytes()

    def witness_size(self, message: bytes) -> int:
        return len(message)

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate:
        seen = arrival.reconstruction
        tiles, places = self._sample(seen.image)
        assert seen.features is not None
        if self._name == "sim32" and 8 * len(witness) != HEADER_BITS * len(tiles):
            raise ValueError("the bits received are not a header for each tile judged")
        header = np.unpackbits(np.frombuffer(witness, np.uint8))
        found = similarities(self._name, self._codec, tiles, seen.features[places], header)
        tiles_db = thresholds.psnr_db(self._thresholds, self._name, found)
        psnr_db = quality.psnr_of(float(np.mean([quality.mse_of(each) for each in tiles_db])))
        return Estimate(psnr_db, psnr_db, psnr_db)

    def _sample(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tiles that are judged, and their places among all."""
        tiles = self._codec.tiling(*image.shape[:2]).cut(image)
        places = np.linspace(0, len(tiles) - 1, min(len(tiles), _MOST_TILES)).astype(int)
        return tiles[places], places
