"""The two ends of a codec with a fixed code, as the link sees them."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from topolink.codecs.base import Codec, Encoder, EncodingPlan, Goal, Reconstruction
from topolink.codecs.tiling import Tiling
from topolink.models import Model
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment

from . import symbols
from .tiles import Topology

COPIES = 3  # that IK-HARQ sends at most
SPECIFICATION, TOPOLOGY = "codec.json", "topology"
_PIXELS_AT_ONCE = 32 * 32 * 32
_PILOT_BOOST = 3  # a wrong gain scales the whole picture


@dataclass(frozen=True)
class Specification:
    system: str
    stride: int  # pixels to a token
    code_width: int
    copies: int  # slots of the buffer
    tile: tuple[int, int]  # a tile's side is a multiple of the first, and at most the second

    @classmethod
    def of(cls, model: Model) -> "Specification":
        return cls(**json.loads(model.read(SPECIFICATION)))

    @property
    def ratio(self) -> float:
        return symbols.ratio(self.code_width, self.stride)


class PaperCodec(Codec):
    model_kind, needs_bits, carries_topology = "paper", False, True

    def __init__(self, model: Model) -> None:
        self.model, self.specification = model, model.once(Specification.of)
        self.topology = Topology.of(model.once(Model.tables, TOPOLOGY))

    @classmethod
    def build(cls, model: Model) -> Self:
        return cls(model)

    @property
    def ratio(self) -> float:
        return self.specification.ratio

    def encoder(self, image: np.ndarray) -> "PaperEncoder":
        return PaperEncoder(self, image)

    def decoder(self, bits: bytes, *shape: int) -> "PaperDecoder":
        return PaperDecoder(self, self.tiling(*shape))

    def tiling(self, height: int, width: int) -> Tiling:
        return Tiling(height, width, *self.specification.tile)

    def code_shape(self, tiling: Tiling) -> tuple[int, int, int, int]:
        (count, height, width), stride = tiling.shape, self.specification.stride
        return count, height // stride, width // stride, self.specification.code_width

    def encode(self, tiles: np.ndarray, features: np.ndarray, snr_db: float = 0) -> np.ndarray:
        """(n, h, w, C), each tile's with a mean square of 1."""
        inputs = tiles / np.float32(255), features, np.full(len(tiles), snr_db, np.float32)
        return symbols.normalise(self._run("encoder", tiles[0, ..., 0].size, *inputs)[0])

    def decode(self, copies: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray | None]:
        """Tiles and TDA features, from each copy's equalised code and linear SNR, both (n, h, w, C)."""
        (count, rows, columns, width), slots = copies[0][0].shape, self.specification.copies
        buffer = np.zeros((count, rows, columns, slots, width), np.float32)
        for slot, (code, snr) in enumerate(copies):
            buffer[:, :, :, slot] = symbols.shrink(code, snr)
        snr_db = 10 * np.log10(copies[0][1].mean((1, 2, 3)).clip(1e-2, 1e3))
        area = rows * columns * self.specification.stride**2
        pixels, *features = self._run("decoder", area, buffer.reshape(count, rows, columns, -1), snr_db)
        return (255 * pixels + 0.5).clip(0, 255).astype(np.uint8), features[0] if features else None

    def _run(self, graph: str, area: int, *inputs: np.ndarray) -> list[np.ndarray]:
        """A few tiles of `area` pixels at a time, so that the working memory does not grow with the image."""
        step = max(1, _PIXELS_AT_ONCE // area)
        parts = [
            self.model.run(graph, *(each[start : start + step] for each in inputs))
            for start in range(0, len(inputs[0]), step)
        ]
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]


class PaperEncoder(Encoder):
    def __init__(self, codec: PaperCodec, image: np.ndarray) -> None:
        self._codec, self._image, self._tiling = codec, image, codec.tiling(*image.shape[:2])

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        count = math.prod(self._codec.code_shape(self._tiling)) // 2
        return EncodingPlan(b"", count, _PILOT_BOOST, copies=self._codec.specification.copies)

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        tiles = self._tiling.cut(self._image)
        code = self._codec.encode(tiles, self._codec.topology(tiles), snr_db)
        return (code.ravel() * np.float32(math.sqrt(0.5))).view(np.complex64)


@dataclass(frozen=True)
class PaperDecoder:
    codec: PaperCodec
    tiling: Tiling

    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        shape, most = self.codec.code_shape(self.tiling), self.codec.specification.copies
        if not 0 < len(segments) <= most or any(
            2 * len(each.symbols) != math.prod(shape) for each in segments
        ):
            raise ValueError(
                f"bad burst: this model takes up to {most} copies of {math.prod(shape) // 2:,} symbols"
            )
        tiles, features = self.codec.decode(
            [
                (
                    math.sqrt(2) * each.symbols.view(np.float32).reshape(shape),
                    each.snr.repeat(2).reshape(shape),
                )
                for each in segments
            ]
        )
        return Reconstruction(self.tiling.join(tiles), features=features)
