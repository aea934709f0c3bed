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
    try:
        with safe_open(path, "pt") as file:
            metadata, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise ValueError(f"{path} is not a whole checkpoint: {error}") from None
    if metadata.get("format") != str(FORMAT):
        raise ValueError(f"{path} has format {metadata.get('format')}; this release reads format {FORMAT}")

    def under(prefix: str) -> dict[str, torch.Tensor]:
        return {
            name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)
        }

    network.load_state_dict(under("network/"))
    for index, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in under(f"optimiser/{index}/").items():
            parameter, name = key.split("/")
            state.setdefault(int(parameter), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return Progress(**json.loads(metadata["progress"]))
