"""`topolink.send`."""

import os
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import images
from .images import Picture
from .messages import LOST, Round
from .settings import DEFAULT_SNR_DB, split_options


class PictureWarning(UserWarning):
    """Part of a file was not sent, or the picture was lost. The result says the same."""


@dataclass(frozen=True)
class Result:
    image: np.ndarray = field(repr=False)  # (H, W, 3) uint8, as delivered
    values: np.ndarray = field(repr=False)  # in the original's own type: (H, W) if deep, else the image
    psnr_db: float  # against the original; 100 stands for an exact copy
    channel_uses: int  # complex symbols of all rounds, as the channel counted them
    ratio: float  # channel uses / (3 H W)
    acked: bool
    lost: bool  # its header never arrived, and plain grey stands in for it
    notes: list[str]  # what the file held that was not sent
    rounds: list[Round] = field(repr=False)
    seed: int
    seconds: float

    @classmethod
    def of(
        cls, original: Picture, received: Picture | None, rounds: list[Round], seed: int, seconds: float
    ) -> "Result":
        uses, shown = sum(each.channel_uses for each in rounds), received or original.blank()
        return cls(
            image=shown.rgb,
            values=shown.values,
            psnr_db=original.psnr_db(shown),
            channel_uses=uses,
            ratio=uses / original.rgb.size,
            acked=rounds[-1].ack,
            lost=not received,
            notes=list(original.notes),
            rounds=rounds,
            seed=seed,
            seconds=seconds,
        )

    def report(self) -> dict[str, Any]:
        """All but the pixels, ready for JSON."""
        height, width, _ = self.image.shape
        fields = {name: value for name, value in vars(self).items() if name not in ("image", "values")}
        return fields | {"rounds": [asdict(each) for each in self.rounds], "width": width, "height": height}


def send(
    image: images.ImageLike,
    *,
    output: str | os.PathLike[str] | images.Destination | None = None,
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
        image: A path, a file's bytes, a Pillow image, or anything with `__array__`.
        output: A file to save the picture in. The result's figures are then those of that file.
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
    original = images.read(image)
    destination = images.Destination(Path(output)) if isinstance(output, str | os.PathLike) else output
    if destination:
        destination.check(original)
        if settings.target_psnr is not None:
            settings = replace(settings, target_psnr=destination.target_before_loss(settings.target_psnr))
    started = time.perf_counter()
    if via is not None:
        from .rpc import client

        received, record = client.transfer(via, original, settings, weather, on_round)
    else:
        from . import link, models
        from .harq.kit import Kit

        kit = Kit.of(settings, models.load(model, settings.model_kind), original.rgb)
        received, record = link.transfer(original, settings, weather, kit, on_round)
    seconds = time.perf_counter() - started
    if destination and received:
        received = destination.write(received)
    for note in (*original.notes, *[LOST] * (not received)):
        warnings.warn(note, PictureWarning, stacklevel=2)
    return Result.of(original, received, record, int(weather.seed), seconds)
