"""One transfer of a study, and its row of results."""

import hashlib
import json
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from topolink import limits, link, models
from topolink.components import Components
from topolink.files import make_folder
from topolink.messages import Round, TooSmallBudget
from topolink.settings import OFF, Weather
from topolink.sources import images

from . import psnr_oracle
from .arm import PSNR_ORACLE, Arm, Row, feature_limit
from .audit import Audit
from .pictures import Picture

_THUMBNAILS_AT_ONCE, _THUMBNAIL_VALUES = 16, 64 * 64 * 3
_SNR_STEPS = (0, -1, 1, -0.5, 0.5)


@dataclass(frozen=True)
class Trial:
    arm: Arm
    picture: Picture
    repeat: int = 0
    lpips: bool = False
    keep_in: Path | None = None  # the folder for reconstructions

    @property
    def weather(self) -> Weather:
        seed = self.picture.seed + self.repeat
        return Weather(self.arm.snr_db + self.arm.snr_spread_db * _SNR_STEPS[seed % len(_SNR_STEPS)], seed)

    def run(self) -> tuple[Row, np.ndarray]:
        """The row, and the original above the picture. One that is refused is grey, and stays in the mean."""
        sent = self.picture.load(self.arm.kind)
        components = self.arm.components(sent.rgb)
        limit = feature_limit(components)
        if limit and self.arm.judge == PSNR_ORACLE:
            row, received = self._send_at_lowest_target(sent, limit)
        else:
            row, received = self._send(sent, components)
        shown = received or sent.blank()
        if limit:
            row["feature_limit"] = limit
        if self.lpips:
            from . import perceptual

            row["lpips"] = perceptual.measure(sent.rgb, shown.rgb)
        if self.keep_in:
            row["picture"] = self._keep(received, self.keep_in) if received else ""
        return row, np.stack([sent.rgb, shown.rgb])

    def _send(self, sent: images.Picture, components: Components) -> tuple[Row, images.Picture | None]:
        components.model.or_usual("default").once(link.warm_up)
        detector, target_db = components.detector, components.settings.target_psnr or 0
        audit = Audit(detector, sent.rgb, target_db) if detector else None
        started, refusal, peaks = time.perf_counter(), "", [1.0]
        try:
            received, rounds = link.transfer(
                sent,
                replace(components, detector=audit),
                self.weather,
                lambda exchange: peaks.append(float(abs(exchange.sent.symbols).max())),
            )
        except TooSmallBudget as error:
            received, rounds, refusal = None, [], str(error)
        seconds = time.perf_counter() - started - (audit.own_s if audit else 0)
        row = _outcome(sent, received or sent.blank(), rounds) | {"lost": not received}
        row["preview"] = any(each.preview for each in rounds)
        row |= {"papr_db": 20 * math.log10(max(peaks)), "seconds": seconds, "refusal": refusal}
        return row | (audit.columns() if audit else {}), received

    def _send_at_lowest_target(self, sent: images.Picture, limit: float) -> tuple[Row, images.Picture | None]:
        """The transfer of the PSNR oracle. Like the other judges, it also meets the arm's own target."""
        tried = {}

        def distance_at(target_db: float) -> float:
            settings = replace(self.arm.settings, target_psnr=target_db, detector="oracle", keep_features=OFF)
            tried[target_db] = self._send(sent, replace(self.arm, settings=settings).components(sent.rgb))
            return tried[target_db][0]["feature_distance"]

        high_db = limits.MAX_DEEP_TARGET_DB if sent.scale else limits.TARGET_RANGE_DB[1]
        target_db = psnr_oracle.lowest_target_db(
            distance_at, limit, self.arm.settings.target_psnr or 0, high_db
        )
        row, received = tried[target_db]
        return row | {"oracle_target_psnr": target_db, "oracle_transfers": len(tried)}, received

    def _keep(self, picture: images.Picture, folder: Path) -> str:
        """Save the picture. Returns its name, from the study's own folder."""
        columns = self.arm.columns()
        digest = hashlib.sha256(json.dumps(columns).encode()).hexdigest()[:8]
        arm = re.sub(r"[^\w.-]", "_", f"{columns['codec']}-{self.arm.snr_db:g}dB-{digest}")
        path = folder / arm / f"{self.picture.name}-{self.repeat}.{images.own_format(picture).lower()}"
        make_folder(path.parent)
        images.save(picture, path)
        return path.relative_to(folder.parent).as_posix()


def batches(trials: Sequence[Trial]) -> list[Sequence[Trial]]:
    """Thumbnails go together, since they are far cheaper to score so. Other pictures go alone."""
    sources = [trial.picture.source for trial in trials]
    small = all(isinstance(each, images.Picture) and each.rgb.size <= _THUMBNAIL_VALUES for each in sources)
    size = _THUMBNAILS_AT_ONCE if small else 1
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def run_batch(trials: Sequence[Trial]) -> list[Row]:
    """The rows of the trials; those without a detector have their MS-SSIM."""
    done = [trial.run() for trial in trials]
    for _, alike in groupby((each for each in done if "verdicts" not in each[0]), lambda each: each[1].shape):
        from . import similarity  # the detector study does not wait for PyTorch

        rows, pairs = zip(*alike, strict=True)
        values, setting = similarity.measure(*np.stack(pairs, 1))
        for row, value in zip(rows, values, strict=True):
            row |= {"ms_ssim": value, "ms_ssim_setting": setting}
    return [row for row, _ in done]


def run_arm(arm: Arm, pictures: Sequence[Picture], model: models.Model) -> list[Row]:
    trials = [Trial(replace(arm, model=model), picture) for picture in pictures]
    rows = (row for batch in batches(trials) for row in run_batch(batch))
    return [{"image": picture.name} | row for picture, row in zip(pictures, rows, strict=True)]


def _outcome(original: images.Picture, received: images.Picture, rounds: list[Round]) -> Row:
    uses = {
        part: sum(getattr(each, part) for each in rounds) for part in ("channel_uses", "pilots", "digital")
    }
    return {
        "psnr_db": original.psnr_db(received),
        "feature_distance": original.feature_distance(received),
        "mse": original.mse(received),
        **uses,
        "ratio_used": uses["channel_uses"] / original.rgb.size,
        "rounds_used": len(rounds),
        "acked": bool(rounds and rounds[-1].ack),
    }
