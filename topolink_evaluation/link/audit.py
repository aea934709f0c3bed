"""Checking a detector's verdicts against the truth."""

import time

import numpy as np

from topolink.codecs.base import EncodingPlan
from topolink.detectors.base import Arrival, Detector
from topolink.messages import Estimate
from topolink.sources.images import quality

from .arm import Row


class Audit(Detector):
    """Passes a detector's verdicts on unchanged, and counts them."""

    def __init__(self, detector: Detector, original: np.ndarray, target_psnr: float) -> None:
        self._detector, self._original, self._target_db = detector, original, target_psnr
        self._verdicts = self._needless_naks = 0
        self._judging_s = self.own_s = 0.0

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        return self._detector.side_info(image, plan, capacity_bytes)

    def side_info_size(self, message: bytes) -> int:
        return self._detector.side_info_size(message)

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        started = time.perf_counter()
        estimate = self._detector.judge(side_info, arrival)
        judged = time.perf_counter()
        true_db = quality.psnr_db(self._original, arrival.reconstruction.image)
        self._verdicts += 1
        self._needless_naks += estimate.low_db < self._target_db <= true_db
        self._judging_s += judged - started
        self.own_s += time.perf_counter() - judged
        return estimate

    def columns(self) -> Row:
        return {
            "verdicts": self._verdicts,
            "needless_naks": self._needless_naks,
            "judging_seconds": self._judging_s,
        }
