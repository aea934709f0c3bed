"""The training loop: runs for a set time, validates, and resumes from its checkpoint."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from rich import progress as bars
from torch import Tensor, nn

from . import checkpoint
from .optimisers import build_optimisers

_WARM_UP_STEPS = 100
_SAVE_EVERY_S = 60
_LONGEST_STEP_S = 10  # a machine asleep is not training
_VALIDATIONS = 16


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def fit(
    network: nn.Module,
    loss_of: Callable[[np.random.Generator], Tensor],
    validate: Callable[[], dict[str, float]],
    path: Path,
    *,
    minutes: float,
    learning_rate: float = 2e-3,
    seed: int = 0,
) -> checkpoint.Progress:
    """Train until the checkpoint at `path` holds `minutes` of work, while the learning rate falls to 0."""
    optimisers = build_optimisers(network, fast_dtype(next(network.parameters()).device))
    progress = checkpoint.restore(path, network, optimisers) if path.exists() else checkpoint.Progress()
    total_s, saved_s = 60 * minutes, progress.seconds
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, refresh_per_second=1) as bar:
        task = bar.add_task("training", total=total_s, completed=int(progress.seconds))
        while progress.seconds < total_s:
            started, done = time.monotonic(), progress.seconds / total_s
            network.zero_grad()
            loss_of(np.random.default_rng([seed, progress.step])).backward()
            if nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True).isfinite():
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] = learning_rate * min(
                        (progress.step + 1) / _WARM_UP_STEPS, 1 - done
                    )
                    optimiser.step()
            progress.step += 1
            progress.seconds += min(time.monotonic() - started, _LONGEST_STEP_S)
            bar.update(task, completed=progress.seconds, description=f"step {progress.step:,}")

            stretch_s = max(total_s / _VALIDATIONS, min(total_s, _SAVE_EVERY_S))
            finished = progress.seconds >= total_s
            if finished or progress.seconds // stretch_s > done * total_s // stretch_s:
                with torch.no_grad():
                    scores = {"minutes": progress.seconds / 60, "step": progress.step} | validate()
                progress.curve.append({name: round(score, 3) for name, score in scores.items()})
                bar.console.print(
                    "  ".join(f"{name} {score:g}" for name, score in progress.curve[-1].items())
                )
            if finished or progress.seconds - saved_s >= _SAVE_EVERY_S:
                checkpoint.store(path, network, optimisers, progress)
                saved_s = progress.seconds
    return progress
