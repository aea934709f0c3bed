"""One transfer of a study, and its row of results."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from topolink import images, link, models, quality
from topolink.codecs.base import Draft
from topolink.codecs.default.codec import DefaultCodec
from topolink.harq.detectors import Detector
from topolink.harq.evidence import Arrival
from topolink.harq.kit import Kit
from topolink.messages import Estimate, Round
from topolink.settings import Settings, Weather

from .pictures import Picture

Row = dict[str, Any]

_THUMBNAILS_AT_ONCE = 16
_SNR_STEPS = (0, -1, 1, -0.5, 0.5)


@dataclass(frozen=True)
class Arm:
    """The conditions that a mean is taken under."""

    settings: Settings
    snr_db: float
    snr_spread_db: float = 0.0  # the true SNR lies up to this far from `snr_db`, in five even steps
    without: str = ""  # networks left out of the default codec: encoder, decoder or both
    kind: str = "photo"
    seeds: int = 1

    def columns(self) -> Row:
        varied = {"snr_db": self.snr_db, "snr_spread_db": self.snr_spread_db}
        return asdict(self.settings) | varied | {"without": self.without, "kind": self.kind}


@dataclass(frozen=True)
class Trial:
    arm: Arm
    picture: Picture
    repeat: int
    model: Path

    @property
    def weather(self) -> Weather:
        seed = self.picture.seed + self.repeat
        return Weather(self.arm.snr_db + self.arm.snr_spread_db * _SNR_STEPS[seed % len(_SNR_STEPS)], seed)

    def run(self, model: models.Model | None = None) -> tuple[Row, np.ndarray]:
        """The row, and the original above the picture. One that is refused is grey, and stays in the mean."""
        model = model or models.load(self.model).or_usual(self.arm.settings.model_kind)
        settings, sent = self.arm.settings, self.picture.load(self.arm.kind)
        original = sent.rgb
        model.or_usual("default").once(link.warm_up)
        kit = Kit.of(settings, model, original)
        if isinstance(kit.codec, DefaultCodec):
            for name in {"": (), "both": ("encoder", "decoder")}.get(self.arm.without, (self.arm.without,)):
                setattr(kit.codec, f"{name}_network", None)
        audit = _Audit(kit.detector, original, settings.target_psnr or 0) if kit.detector else None
        started, refusal = time.perf_counter(), ""
        try:
            received, rounds = link.transfer(sent, settings, self.weather, Kit(kit.codec, audit))
        except ValueError as error:
            received, rounds, refusal = None, [], str(error)
        seconds = time.perf_counter() - started - (audit.own_s if audit else 0)
        received = received or sent.blank()
        row = _outcome(sent, received, rounds) | {"seconds": seconds, "refusal": refusal}
        return row | (audit.columns() if audit else {}), np.stack([original, received.rgb])


def batches(trials: Sequence[Trial]) -> list[Sequence[Trial]]:
    """Thumbnails go together, since they are far cheaper to score so. Other pictures go alone."""
    size = _THUMBNAILS_AT_ONCE if all(isinstance(each.picture.source, np.ndarray) for each in trials) else 1
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def run_batch(trials: Sequence[Trial], model: models.Model | None = None) -> list[Row]:
    """The rows of the trials; those without a detector have their MS-SSIM."""
    done = [trial.run(model) for trial in trials]
    unjudged = [each for each, trial in zip(done, trials, strict=True) if not trial.arm.settings.detector]
    for _, alike in groupby(unjudged, lambda each: each[1].shape):
        from . import similarity  # the detector study does not wait for PyTorch

        rows, pairs = zip(*alike, strict=True)
        values, setting = similarity.measure(*np.stack(pairs, 1))
        for row, value in zip(rows, values, strict=True):
            row |= {"ms_ssim": value, "ms_ssim_setting": setting}
    return [row for row, _ in done]


def run_arm(arm: Arm, pictures: Sequence[Picture], model: models.Model) -> list[Row]:
    trials = [Trial(arm, picture, 0, model.folder) for picture in pictures]
    return [row for batch in batches(trials) for row in run_batch(batch, model)]


def _outcome(original: images.Picture, received: images.Picture, rounds: list[Round]) -> Row:
    uses = {
        part: sum(getattr(each, part) for each in rounds) for part in ("channel_uses", "pilots", "digital")
    }
    return {
        "psnr_db": original.psnr_db(received),
        "mse": original.mse(received),
        **uses,
        "ratio_used": uses["channel_uses"] / original.rgb.size,
        "rounds_used": len(rounds),
        "acked": bool(rounds and rounds[-1].ack),
    }


class _Audit:
    """Passes a detector's verdicts on unchanged, and checks each against the truth."""

    def __init__(self, detector: Detector, original: np.ndarray, target_psnr: float) -> None:
        self._detector, self._original, self._target_db = detector, original, target_psnr
        self._verdicts = self._needless_naks = 0
        self._judging_s = self.own_s = 0.0

    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        return self._detector.witness(image, draft, capacity_bytes)

    def witness_size(self, message: bytes) -> int:
        return self._detector.witness_size(message)

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate:
        started = time.perf_counter()
        estimate = self._detector.judge(witness, arrival)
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
