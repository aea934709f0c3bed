"""A training run's state as one safetensors file: nothing in it is ever unpickled."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from topolink.files import write_whole

FORMAT = 1
FILE_NAME = "checkpoint.safetensors"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)  # validation scores so far


def store(
    path: Path, network: nn.Module, optimisers: Sequence[torch.optim.Optimizer], progress: Progress
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{parameter}/{name}": value for name, value in state.items()}
    metadata = {"format": str(FORMAT), "progress": json.dumps(asdict(progress))}
    write_whole(path, save({name: value.cpu().contiguous() for name, value in tensors.items()}, metadata))


def restore(path: Path, network: nn.Module, optimisers: Sequence[torch.optim.Optimizer] = ()) -> Progress:
    network.load_state_dict(weights_of(path))
    for index, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in _read(path, f"optimiser/{index}/")[1].items():
            parameter, name = key.split("/")
            state.setdefault(int(parameter), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return progress_of(path)


def weights_of(path: Path) -> dict[str, torch.Tensor]:
    return _read(path, "network/")[1]


def progress_of(path: Path) -> Progress:
    return Progress(**json.loads(_read(path, "progress/")[0]["progress"]))


def _read(path: Path, prefix: str) -> tuple[dict[str, str], dict[str, torch.Tensor]]:
    """The metadata, and the tensors whose names have the prefix."""
    try:
        with safe_open(path, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            metadata, tensors = (
                file.metadata() or {},
                {name.removeprefix(prefix): file.get_tensor(name) for name in names},
            )
    except SafetensorError as error:
        raise ValueError(f"{path} is not a whole checkpoint: {error}") from None
    if metadata.get("format") != str(FORMAT):
        raise ValueError(f"{path} has format {metadata.get('format')}; this release reads format {FORMAT}")
    return metadata, tensors
