"""The training loop: runs for a set time, validates, and resumes from its checkpoint."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rich
import torch
from torch import Tensor, nn

from topolink.progress import task

from . import checkpoint, distributed
from .optimisers import build_optimisers

_WARM_UP_STEPS = 100
_SAVE_EVERY_S = 60
_LONGEST_STEP_S = 60  # a machine asleep is not training
_VALIDATIONS = 16


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.set_device(index := int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cuda", index)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def in_fast_dtype(network: nn.Module) -> Callable[..., Any]:
    device = next(network.parameters()).device
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16)(network.forward)


def check_positive(**numbers: float) -> None:
    for name, value in numbers.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be a number above 0, got {value}")


def fit(
    network: nn.Module,
    loss_of: Callable[[np.random.Generator, float], Tensor],
    validate: Callable[[], dict[str, float]],
    path: Path,
    *,
    minutes: float,
    leg_minutes: float = math.inf,
    learning_rate: float = 2e-3,
    seed: int = 0,
    optimiser: str = "muon",
) -> checkpoint.Progress:
    """Train until the checkpoint at `path` holds `minutes` of work. `loss_of` is told the share done.

    It stops early, to be resumed, once this call has done `leg_minutes` of it.
    Muon's learning rate warms up and then falls to 0; that of "adam" is constant.
    """
    device, is_muon = next(network.parameters()).device, optimiser == "muon"
    optimisers = (
        build_optimisers(network, fast_dtype(device)) if is_muon else [torch.optim.Adam(network.parameters())]
    )
    progress = checkpoint.restore(path, network, optimisers) if path.exists() else checkpoint.Progress()
    total_s, saved_s = 60 * minutes, progress.seconds
    end_s = min(total_s, progress.seconds + 60 * leg_minutes)
    interval_s = max(total_s / _VALIDATIONS, min(total_s, _SAVE_EVERY_S))
    with (
        distributed.sharing(network, loss_of) as shared_loss_of,
        task("Training", total_s, progress.seconds) as advance,
    ):
        while progress.seconds < end_s:
            started, done = time.monotonic(), progress.seconds / total_s
            network.zero_grad()
            shared_loss_of(np.random.default_rng([seed, progress.step, distributed.rank()]), done).backward()
            if nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True).isfinite():
                pace = min((progress.step + 1) / _WARM_UP_STEPS, 1 - done) if is_muon else 1
                for each in optimisers:
                    each.param_groups[0]["lr"] = learning_rate * pace
                    each.step()
            progress.step += 1
            progress.seconds += distributed.slowest(min(time.monotonic() - started, _LONGEST_STEP_S), device)
            if not distributed.is_main():
                continue

            advance(progress.seconds - done * total_s)
            finished = progress.seconds >= end_s
            if finished or progress.seconds // interval_s > done * total_s // interval_s:
                with torch.no_grad():
                    scores = {"minutes": progress.seconds / 60, "step": progress.step} | validate()
                progress.curve.append({name: round(score, 3) for name, score in scores.items()})
                rich.print("  ".join(f"{name} {score:g}" for name, score in progress.curve[-1].items()))
            if finished or progress.seconds - saved_s >= _SAVE_EVERY_S:
                checkpoint.store(path, network, optimisers, progress)
                saved_s = progress.seconds
    return progress
