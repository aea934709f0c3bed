"""What a detector may go by: side information that crosses the channel, and the receiver's own knowledge.

The side information holds the parts that its detector names, in this order:
    offset   1 byte: how far the transmitter's forecast lies from the receiver's reckoning
    tda      28 wrapped topological features
    sketch   1 byte for the count, then that many wrapped sums
"""

import math
from collections.abc import Collection, Mapping

import numpy as np

from topolink.codecs.base import EncodingPlan
from topolink.sources.images import quality

from . import sketch, topology
from .base import Arrival

TDA_FEATURES = 28
# The inputs that each part gives a detector. Names that end in _db are PSNRs less the target.
INPUTS = {
    "buffer": ("modelled_db", "target", "pixels"),
    "offset": (
        "forecast_db",
        "surprise",
        "correction",
        "clipped",
        "padding",
        "ratio",
        "analog_share",
        "snr",
        "segments",
    ),
    "tda": ("tda_distance",),
    "sketch": ("sketch_db", "linear_sketch_db", "sketch_error"),
}
_SKETCH_SHARE = 0.012  # of the transfer's capacity
_SUMS_PER_COUNT, _FEWEST_SUMS = 8, 32
_OFFSET_SCALE = 20  # a forecast offset is the signed square root of its dB, times this


class Evidence:
    """Writes and reads the parts of the side information."""

    def __init__(self, parts: Collection[str], target_psnr: float, tables: Mapping[str, np.ndarray]) -> None:
        self._parts, self._target_db, self._target_mse = parts, target_psnr, quality.mse_of(target_psnr)
        self._tda_indices, self._tda_steps = tables["tda_indices"], tables["tda_steps"]
        self._tda_start = int("offset" in parts)
        self._sketch_start = self._tda_start + sketch.wrapped_size(TDA_FEATURES) * ("tda" in parts)

    def write(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        data = b""
        if "offset" in self._parts:
            offset = math.copysign(
                min(127, _OFFSET_SCALE * math.sqrt(abs(plan.surprise_db))), plan.surprise_db
            )
            data += round(offset).to_bytes(signed=True)
        if "tda" in self._parts:
            data += sketch.wrap(self._topology(image))
        if "sketch" in self._parts:
            wanted = max(_FEWEST_SUMS, _SKETCH_SHARE * 8 * capacity_bytes / sketch.BITS)
            count = min(255, round(wanted / _SUMS_PER_COUNT))
            data += bytes([count]) + sketch.wrap(
                sketch.sums(image, count * _SUMS_PER_COUNT, self._target_mse)
            )
        return data

    def size(self, message: bytes) -> int:
        """The length of the side information that a message starts with."""
        if "sketch" not in self._parts:
            return self._sketch_start
        return self._sketch_start + 1 + sketch.wrapped_size(self._sums(message))

    def read(self, data: bytes, arrival: Arrival) -> dict[str, float]:
        """The `INPUTS` of the parts, each scaled to a size of about 1, or in dB."""
        seen = arrival.reconstruction
        height, width, _ = seen.image.shape
        modelled_db = self._over_target(seen.modelled_mse)
        inputs = {
            "modelled_db": modelled_db,
            "target": self._target_db / 8 - 4,
            "pixels": math.log(height * width) / 2 - 5,
        }
        if "offset" in self._parts:
            root = int.from_bytes(data[:1], signed=True) / _OFFSET_SCALE
            forecast_db = modelled_db + root * abs(root)
            sample = seen.image.ravel()[:: 1 + 3 * (seen.image.size // 150_000)]
            inputs |= {
                "forecast_db": forecast_db,
                "surprise": root,
                "correction": 2
                * math.sqrt(min(4, seen.correction_mse / self._target_mse * 10 ** (forecast_db / 10))),
                "clipped": 3 * math.sqrt(np.mean((sample == 0) | (sample == 255))),
                "padding": math.log((height + -height % 16) * (width + -width % 16) / (height * width)),
                "ratio": math.log(arrival.channel_uses / seen.image.size) / 2 + 1.5,
                "analog_share": 3 * arrival.analog / arrival.channel_uses - 2,
                "snr": float(np.clip(arrival.snr_db / 10 - 1, -2, 2)),
                "segments": math.log1p(arrival.segments),
            }
        if "tda" in self._parts:
            gaps = abs(
                sketch.differences(data[self._tda_start : self._sketch_start], self._topology(seen.image))
            )
            inputs["tda_distance"] = 2 * gaps.mean() - 2
        if "sketch" in self._parts:
            count, wrapped = self._sums(data), data[self._sketch_start + 1 :]
            for name, picture in (
                ("sketch_db", seen.image),
                ("linear_sketch_db", seen.linear() if seen.linear else seen.image),
            ):
                inputs[name] = self._over_target(
                    sketch.estimate_mse(wrapped, picture, count, self._target_mse)
                )
            inputs["sketch_error"] = 4.34 * math.sqrt(2 / count)
        return inputs

    def _sums(self, data: bytes) -> int:
        count = int.from_bytes(data[self._sketch_start : self._sketch_start + 1]) * _SUMS_PER_COUNT
        if count < _FEWEST_SUMS:
            raise ValueError("the bits received do not start with a sketch")
        return count

    def _topology(self, image: np.ndarray) -> np.ndarray:
        return topology.signature(image, self._tda_indices) / self._tda_steps

    def _over_target(self, mse: float) -> float:
        return quality.psnr_of(mse) - self._target_db
