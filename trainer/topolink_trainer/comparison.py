"""Setting a new model against the one that it began from, so that fine-tuning does no harm."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import rich

import topolink
from topolink import samples
from topolink.models import Model

from .data import Pictures

_SIDE, _CROPS = 192, 12
_SNRS_DB, _TARGETS_DB = (4, 10), (28, 32, 36)
_TOLERATED_FALSE_ACKS = 0.05


@dataclass(frozen=True)
class Conditions:
    """The pictures and the channel on which two models meet. Both get the same noise."""

    pictures: list[np.ndarray]
    channel: str | None
    snrs_db: tuple[float, ...]

    @classmethod
    def of(cls, held_out: Pictures, channel: str | None, snr_db: float | None) -> "Conditions":
        rng = np.random.default_rng(0)
        crops = [held_out.crop(rng, _SIDE, _SIDE) for _ in range(_CROPS)]
        return cls(crops, channel, _SNRS_DB if snr_db is None else (snr_db,))

    def codec_is_better(self, new: Model, old: Model) -> bool:
        new_db, old_db = (self._mean_psnr_db(model) for model in (new, old))
        kept = "new" if new_db > old_db else "old"
        rich.print(f"Codec at ratio 1/16: new {new_db:.2f} dB, old {old_db:.2f} dB. Keeping the {kept}.")
        return new_db > old_db

    def detectors_are_better(self, new: Model, old: Model) -> bool:
        """True ACKs come first, and then the channel uses."""
        costs = [self._cost(model) for model in (new, old)]
        new_rank, old_rank = ((max(false_acks, _TOLERATED_FALSE_ACKS), uses) for false_acks, uses in costs)
        both = (f"{uses:,.0f} channel uses with {false_acks:.0%} false ACKs" for false_acks, uses in costs)
        rich.print(
            "Detectors: new {}, old {}.".format(*both),
            f"Keeping the {'new' if new_rank < old_rank else 'old'}.",
        )
        return new_rank < old_rank

    def _mean_psnr_db(self, model: Model) -> float:
        trials = enumerate(product(self.pictures, self.snrs_db))
        results = (
            self._send(model, picture, seed, snr_db=snr_db, ratio="1/16")
            for seed, (picture, snr_db) in trials
        )
        return float(np.mean([result.psnr_db for result in results]))

    def _cost(self, model: Model) -> tuple[float, float]:
        """The share of false ACKs, and the uses' geometric mean. Generated pictures widen the domain."""
        pictures = [*self.pictures, *(samples.sample(name, _SIDE, _SIDE) for name in samples.SAMPLES)]
        trials = list(product(pictures, _TARGETS_DB))
        results = [  # keeping features would overshoot the target, and so hide a poor detector
            self._send(model, picture, seed, snr_db=self.snrs_db[-1], target_psnr=target, keep_features="off")
            for seed, (picture, target) in enumerate(trials)
        ]
        false_acks = [
            each.acked and each.psnr_db < target for each, (_, target) in zip(results, trials, strict=True)
        ]
        return float(np.mean(false_acks)), float(
            np.exp(np.mean(np.log([each.channel_uses for each in results])))
        )

    def _send(self, model: Model, picture: np.ndarray, seed: int, **options: object) -> "topolink.Result":
        return topolink.send(picture, model=model.folder, seed=seed, channel=self.channel, **options)  # type: ignore[arg-type]
