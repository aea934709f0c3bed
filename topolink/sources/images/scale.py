"""The map between the values of a picture deeper than 8 bits and the 256 levels that cross the link."""

import math
from dataclasses import dataclass

import numpy as np

from topolink import limits

from . import quality

TYPES = tuple(map(np.dtype, ("i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<f4", "<f8")))
_TOP_LEVEL = 255


@dataclass(frozen=True)
class Scale:
    """The values of levels 0 and 255, in the picture's own type. `black` is the larger if white is zero."""

    black: np.number
    white: np.number

    def __post_init__(self) -> None:
        if not math.isfinite(self._span):
            raise ValueError("it holds NaN or infinite values, which have no place on a grey scale")

    @classmethod
    def of(cls, values: np.ndarray, white_is_zero: bool = False) -> "Scale":
        low, high = values.min(), values.max()
        return cls(high, low) if white_is_zero else cls(low, high)

    def pack(self) -> bytes:
        """A byte for the type, then both values."""
        return bytes([TYPES.index(self.dtype)]) + np.array([self.black, self.white], self.dtype).tobytes()

    @classmethod
    def unpack(cls, data: bytes) -> tuple["Scale", bytes]:
        """The scale that `data` starts with, and the rest."""
        if not data or data[0] >= len(TYPES) or len(data) < 1 + 2 * TYPES[data[0]].itemsize:
            raise ValueError("the bits received do not start with a picture's scale")
        ends = np.frombuffer(data, TYPES[data[0]], 2, offset=1)
        return cls(*ends), data[1 + ends.nbytes :]

    @property
    def dtype(self) -> np.dtype:
        return self.black.dtype

    @property
    def white_is_zero(self) -> bool:
        return bool(self.black > self.white)

    def levels(self, values: np.ndarray) -> np.ndarray:
        """Values on the scale of 0 to 255, not yet rounded."""
        levels = np.subtract(values, self.black, dtype=np.float64)
        levels /= (self._span or 1) / _TOP_LEVEL
        return levels

    def values(self, levels: np.ndarray) -> np.ndarray:
        """The value of each uint8 level, in the picture's own type."""
        inner = np.linspace(float(self.black), float(self.white), _TOP_LEVEL + 1)[1:-1]
        inner = inner if self.dtype.kind == "f" else inner.round()
        return np.concatenate([[self.black], inner.astype(self.dtype), [self.white]])[levels]

    def rounding_loss_db(self, target_psnr: float) -> float:
        """How far the levels must pass a target for the values to meet it, after both roundings."""
        if target_psnr > limits.MAX_DEEP_TARGET_DB:
            raise ValueError(
                f"a picture deeper than 8 bits crosses the link in 256 levels, so target_psnr can be "
                f"at most {limits.MAX_DEEP_TARGET_DB}, got {target_psnr:g}"
            )
        largest = max(abs(self.black), abs(self.white))
        spacing = float(np.spacing(largest)) if self.dtype.kind == "f" else 1
        step = _TOP_LEVEL * spacing / self._span if self._span else 0
        mse = quality.mse_of(target_psnr) - quality.ROUNDING_MSE
        # Steps far above the error mostly round it away, so they count for at most a doubling.
        return quality.psnr_of(max(mse - step**2 * quality.ROUNDING_MSE, mse / 2)) - target_psnr

    @property
    def _span(self) -> float:
        return float(self.white) - float(self.black)
