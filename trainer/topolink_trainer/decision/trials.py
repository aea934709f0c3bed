"""Examples for the decision networks, taken from transfers over the real link."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from topolink import link, samples
from topolink.codecs.base import EncodingPlan
from topolink.components import Components
from topolink.detectors.base import Arrival, Detector
from topolink.detectors.evidence import INPUTS, Evidence
from topolink.messages import Estimate
from topolink.models import Model
from topolink.settings import Settings, Weather
from topolink.sources.images import Picture, quality
from topolink_trainer.data import Pictures

TARGET, TRUTH = "target_psnr", "true_db"  # the truth is the PSNR less the target
_MISAIMED = 0.2  # judged against another target than the one aimed at, so that a near hit cannot be assumed


class Recorder(Detector):
    """A detector that notes every input beside the truth, and answers like a nearly right judge."""

    def __init__(
        self,
        original: np.ndarray,
        target_psnr: float,
        tables: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self._original, self._target_db, self._rng = original, target_psnr, rng
        self._evidence = Evidence(INPUTS, target_psnr, tables)
        self.rows: list[dict[str, float]] = []

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        return self._evidence.write(image, plan, capacity_bytes)

    def side_info_size(self, message: bytes) -> int:
        return self._evidence.size(message)

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        psnr_db = quality.psnr_db(self._original, arrival.reconstruction.image)
        known = {TARGET: self._target_db, TRUTH: psnr_db - self._target_db}
        self.rows.append(self._evidence.read(side_info, arrival) | known)
        # Mostly caution, so that the examples include top-ups; the noise keeps the truth out of their sizes.
        return Estimate(psnr_db, psnr_db + self._rng.normal(-0.3, 0.7), psnr_db)


def trial(
    model: Model, pictures: Pictures, tables: Mapping[str, np.ndarray], rng: np.random.Generator
) -> list[dict[str, float]]:
    """The judgements of one transfer of a random picture under random conditions."""
    image, target_psnr, snr_db = (
        _picture(pictures, rng),
        rng.triangular(18, 32, 52),
        rng.triangular(-6, 10, 28),
    )
    settings = Settings(
        target_psnr=target_psnr,
        detector=lambda picture: 0.0,  # the recorder takes its place
        expected_snr_db=snr_db + rng.uniform(-6, 6) * (rng.random() < 0.5),
        channel="rayleigh" if rng.random() < 0.3 else "awgn",
        harq=str(rng.choice(["incremental", "chase", "arq"], p=[0.9, 0.08, 0.02])),
        rounds=int(rng.choice([1, 5], p=[0.06, 0.94])),
    )
    if rng.random() < _MISAIMED:
        target_psnr += rng.uniform(-5, 9)
    recorder = Recorder(image, target_psnr, tables, rng)
    settings = replace(settings, codec="default" if rng.random() < 0.88 else "analog")
    components = replace(Components.of(settings, model.or_usual), detector=recorder)
    link.transfer(Picture(image), components, Weather(snr_db, int(rng.integers(2**32))))
    return recorder.rows


def _picture(pictures: Pictures, rng: np.random.Generator) -> np.ndarray:
    """Photos of many sizes, and what is hard to judge: tiny, dark, pale, flat, noisy, drawn and JPEG ones."""
    low, high = ((1, 24), (24, 128), (128, 320), (320, 640))[rng.choice(4, p=[0.1, 0.4, 0.42, 0.08])]
    height, width = (round(math.exp(rng.uniform(math.log(low), math.log(high)))) for _ in range(2))
    if rng.random() < 0.5:
        height, width = (max(16, side // 16 * 16) for side in (height, width))
    image = pictures.picture(rng, height, width, drawn=0.2).astype(float)
    kind = rng.random()
    if kind < 0.1:
        image = image * rng.uniform(0.03, 0.4) - rng.uniform(0, 8)
    elif kind < 0.15:
        image = image * rng.uniform(0, 0.1) * (rng.random() < 0.7) + rng.uniform(-20, 275, 3)
    elif kind < 0.19:
        image = (image - 128) * rng.uniform(1.5, 6) + 128
    elif kind < 0.23:
        image += rng.normal(0, 2 ** rng.uniform(0, 6), (height, width, rng.choice([1, 3])))
    elif kind < 0.27:
        image[:] = image.mean(2, keepdims=True)
    pixels = image.round().clip(0, 255).astype(np.uint8)
    return samples.as_jpeg(pixels, int(rng.integers(40, 96))) if kind > 0.85 else pixels
