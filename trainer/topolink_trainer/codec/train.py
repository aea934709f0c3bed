"""Training the default codec's networks together, through the channel."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import rich
import torch
from torch import Tensor, nn

from topolink.codecs.default import formats
from topolink.codecs.default.bases import Bases
from topolink_trainer import checkpoint, distributed, loop
from topolink_trainer.data import Pictures

from .episodes import Conditions, Episode, stage
from .loss import Networks, squared_errors, unpredicted_power
from .rotation import basis_matrices
from .supply import Stager, planned_ahead

_MESSAGES = {"cpu": 3, "cuda": 40}  # in a step
_AGREEMENT_DB = 0.05  # between a GPU and the CPU


def train_networks(
    networks: nn.ModuleDict,
    tables: Mapping[str, np.ndarray],
    pictures: Pictures,
    validation: Sequence[np.ndarray],
    path: Path,
    *,
    minutes: float,
    leg_minutes: float = math.inf,
    learning_rate: float,
    seed: int,
    channel: str | None = None,
    snr_db: float | None = None,
    predictor_only: bool = False,
) -> checkpoint.Progress:
    if predictor_only and "predictor" not in networks:
        raise ValueError("this model has no predictor: --preset standard adds one")
    device, tables = loop.best_device(), formats.upgraded(tables)
    stager = Stager(pictures, tables, _MESSAGES[device.type], channel, snr_db)
    matrices = basis_matrices(Bases(tables["bases"], tables["basis_variances"]), device)
    if device.type == "cuda":
        _check_against_cpu(networks, replace(stager, messages=4).batch(np.random.default_rng(seed)), matrices)
    fast = _on_device(networks, device)

    def loss_of(rng: np.random.Generator, _done: float) -> Tensor:
        return (
            (unpredicted_power if predictor_only else squared_errors)(draw(rng), fast, matrices).log().mean()
        )

    def psnr_db(conditions: Conditions) -> float:
        rng, conditions = np.random.default_rng(0), conditions.over(channel, snr_db)
        episodes = (stage(stager.planner, image[None, :512, :512], conditions, rng) for image in validation)
        return float(np.mean([_psnr_db(each.to(device), fast, matrices) for each in episodes]))

    def validate() -> dict[str, float]:
        return {"hybrid_psnr_db": psnr_db(Conditions()), "analog_psnr_db": psnr_db(Conditions(hybrid=False))}

    # Each leg needs other pictures than the one before it.
    steps_done = checkpoint.progress_of(path).step if path.exists() else 0
    (leg_seed,) = np.random.SeedSequence([seed, steps_done, distributed.rank()]).generate_state(1).tolist()
    with (
        planned_ahead(stager, device, leg_seed)
        if device.type == "cuda"
        else nullcontext(stager.batch) as draw
    ):
        return loop.fit(
            networks,
            loss_of,
            validate,
            path,
            minutes=minutes,
            leg_minutes=leg_minutes,
            learning_rate=learning_rate,
            seed=seed,
        )


def _on_device(networks: nn.ModuleDict, device: torch.device) -> Networks:
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return {name: loop.in_fast_dtype(each) for name, each in networks.items()}


@torch.no_grad()
def _psnr_db(episode: Episode, networks: Networks, matrices: Tensor) -> float:
    return (10 * (255**2 / squared_errors(episode, networks, matrices)).log10()).mean().item()


def _check_against_cpu(networks: nn.ModuleDict, episode: Episode, matrices: Tensor) -> None:
    """The same batch with the same noise: on the CPU in float32, and on the GPU as it trains."""
    if episode.noise is None:
        episode = replace(episode, noise=torch.randn_like(episode.residual))
    cpu_db = _psnr_db(episode, dict(networks.cpu().items()), matrices.cpu())
    gpu_db = _psnr_db(episode.to(matrices.device), _on_device(networks, matrices.device), matrices)
    verdict = f"{torch.cuda.get_device_name()} scores {gpu_db:.3f} dB where the CPU scores {cpu_db:.3f} dB"
    if not abs(gpu_db - cpu_db) <= _AGREEMENT_DB:
        raise OSError(f"the GPU cannot be trusted: {verdict}")
    rich.print(verdict)
