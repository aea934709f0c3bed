"""Training the default codec's two networks together, through the channel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from topolink.codecs.default.plan import Planner
from topolink_trainer import checkpoint, loop
from topolink_trainer.data import Pictures

from .episodes import Conditions, squared_error, stage

_SIDE = 128
_CROPS = {"cpu": 8, "cuda": 24}


def train_networks(
    networks: nn.ModuleDict,
    planner: Planner,
    pictures: Pictures,
    validation: Sequence[np.ndarray],
    path: Path,
    *,
    minutes: float,
    learning_rate: float,
    seed: int,
    channel: str | None = None,
    snr_db: float | None = None,
) -> checkpoint.Progress:
    device = loop.best_device()
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    encoder, decoder = (loop.in_fast_dtype(networks[name]) for name in ("encoder", "decoder"))

    def loss_of(rng: np.random.Generator, _done: float) -> Tensor:
        images = pictures.batch(rng, _CROPS[device.type], _SIDE)
        episode = stage(
            planner,
            images,
            Conditions.draw(rng, thumbnails=images.shape[1] < _SIDE).over(channel, snr_db),
            rng,
            device,
        )
        return squared_error(episode, encoder, decoder).log()

    def psnr_db(conditions: Conditions) -> float:
        rng, conditions = np.random.default_rng(0), conditions.over(channel, snr_db)
        episodes = (stage(planner, image[None, :512, :512], conditions, rng, device) for image in validation)
        return float(
            np.mean(
                [10 * np.log10(255**2 / squared_error(each, encoder, decoder).item()) for each in episodes]
            )
        )

    def validate() -> dict[str, float]:
        return {"hybrid_psnr_db": psnr_db(Conditions()), "analog_psnr_db": psnr_db(Conditions(hybrid=False))}

    return loop.fit(
        networks, loss_of, validate, path, minutes=minutes, learning_rate=learning_rate, seed=seed
    )
