"""The true PSNR, free of charge: the bound that evaluation sets other detectors against."""

import numpy as np

from topolink.messages import Estimate
from topolink.sources.images import quality

from .base import Arrival, Context, Detector


class Oracle(Detector):
    needs_original = True

    def __init__(self, original: np.ndarray) -> None:
        self._original = original

    @classmethod
    def build(cls, context: Context) -> Detector:
        if context.original is None:
            raise ValueError(
                "the oracle needs the original, which a receiver never has: it runs in process only"
            )
        return cls(context.original)

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        return Estimate.exactly(quality.psnr_db(self._original, arrival.reconstruction.image))
