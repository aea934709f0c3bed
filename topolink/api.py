"""`topolink.send`."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from . import images, quality
from .messages import Round
from .settings import DEFAULT_SNR_DB, split_options


@dataclass(frozen=True)
class Result:
    image: np.ndarray = field(repr=False)  # (H, W, 3) uint8, as delivered
    psnr_db: float  # against the original; 100 stands for an exact copy
    channel_uses: int  # complex symbols of all rounds, as the channel counted them
    ratio: float  # channel uses / (3 H W)
    acked: bool
    rounds: list[Round] = field(repr=False)
    seed: int
    seconds: float

    @classmethod
    def of(
        cls, original: np.ndarray, received: np.ndarray, rounds: list[Round], seed: int, seconds: float
    ) -> "Result":
        uses = sum(each.channel_uses for each in rounds)
        return cls(
            received,
            quality.psnr_db(original, received),
            uses,
            uses / original.size,
            rounds[-1].ack,
            rounds,
            seed,
            seconds,
        )

    def report(self) -> dict[str, Any]:
        """All but the pixels, ready for JSON."""
        height, width, _ = self.image.shape
        fields = {name: value for name, value in vars(self).items() if name != "image"}
        return fields | {"rounds": [asdict(each) for each in self.rounds], "width": width, "height": height}


def send(
    image: images.ImageLike,
    *,
    snr_db: float = DEFAULT_SNR_DB,
    channel: str = "awgn",
    ratio: float | str | None = None,
    target_psnr: float | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    via: str | None = None,
    max_ratio: float | str | None = None,
    expected_snr_db: float | None = None,
    slot: int | None = None,
    perfect_csi: bool = False,
    codec: str = "default",
    detector: str | None = None,
    harq: str = "incremental",
    model: str | os.PathLike[str] | None = None,
    on_round: Callable[[Round], object] | None = None,
) -> Result:
    """Send an image over the emulated channel. Each option is that of `topolink send`; see docs/usage.md.

    Args:
        image: A path, a file's bytes, or a uint8 array.
        on_round: Called with each round's record as it ends.

    Raises:
        ValueError: An option or the image is not usable.
        OSError: A file cannot be read, or a service cannot be reached (`ConnectionError`).
    """
    settings, weather = split_options(
        snr_db,
        seed,
        channel=channel,
        ratio=ratio,
        target_psnr=target_psnr,
        rounds=rounds,
        max_ratio=max_ratio,
        expected_snr_db=expected_snr_db,
        slot=slot,
        perfect_csi=perfect_csi,
        codec=codec,
        detector=detector,
        harq=harq,
    )
    if settings.for_complex:
        raise ValueError(f"the codec {codec} is for a complex, not an image")
    if via is not None and model is not None:
        raise ValueError("the services hold their own model: give via or model, not both")
    original, started = images.load(image), time.perf_counter()
    if via is not None:
        from .rpc import client

        received, record = client.transfer(via, original, settings, weather, on_round)
    else:
        from . import link, models
        from .harq.kit import Kit

        received, record = link.transfer(
            original,
            settings,
            weather,
            Kit.of(settings, models.load(model, settings.model_kind), original),
            on_round,
        )
    return Result.of(original, received, record, int(weather.seed), time.perf_counter() - started)
