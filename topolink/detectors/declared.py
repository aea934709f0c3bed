"""For a codec whose bits decide the picture: the transmitter says how its PSNR compares with the target."""

import math

import numpy as np

from topolink.codecs.base import EncodingPlan
from topolink.messages import Estimate

from .base import Arrival, Detector

_STEP_DB = 0.1  # of the one signed byte


class Declared(Detector):
    def __init__(self, target_psnr: float) -> None:
        self._target_db = target_psnr

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        steps = math.floor(((plan.exact_psnr_db or 0) - self._target_db) / _STEP_DB)
        return min(max(steps, -128), 127).to_bytes(signed=True)

    def side_info_size(self, message: bytes) -> int:
        return 1

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        low_db = self._target_db + _STEP_DB * int.from_bytes(side_info, signed=True)
        return Estimate(low_db + _STEP_DB / 2, low_db, low_db + _STEP_DB)
