"""The default codec's networks as a set: new ones of a preset size, or ones that fit stored weights."""

from collections.abc import Mapping

from torch import Tensor, nn

from .refiner import Refiner

REFINERS = ("predictor", "encoder", "decoder")
# Pictures seen, width, blocks before and after the Swin stage, and that stage's width.
PRESETS = {
    "standard": {
        "predictor": (1, 64, 1, 1, 128),
        "encoder": (2, 32, 0, 1, 64),
        "decoder": (1, 64, 1, 3, 128),
    },
    "wide": {"predictor": (1, 96, 1, 2, 192), "encoder": (2, 48, 1, 1, 96), "decoder": (1, 96, 1, 4, 192)},
}


def build_networks(preset: str) -> nn.ModuleDict:
    if preset not in PRESETS:
        raise ValueError(f"preset must be one of {', '.join(PRESETS)}, got {preset!r}")
    return nn.ModuleDict({name: Refiner(*sizes) for name, sizes in PRESETS[preset].items()})


def networks_from(weights: Mapping[str, Tensor]) -> nn.ModuleDict:
    """The networks that these weights belong to, also if they are of an earlier design."""
    networks = nn.ModuleDict()
    for name in REFINERS:
        own = {key.partition(".")[2]: value for key, value in weights.items() if key.startswith(f"{name}.")}
        if own:
            networks[name] = Refiner.sized_for(own)
    networks.load_state_dict(weights)
    return networks


def inherit(networks: nn.ModuleDict, earlier: nn.ModuleDict) -> None:
    """Start each network from its forerunner, if their shared layers agree. A decoder is a fair predictor."""
    forerunners = {"predictor": earlier["decoder"], **dict(earlier.items())} if earlier else {}
    for name, old in forerunners.items():
        new = networks[name].state_dict()
        shared = {key: value for key, value in old.state_dict().items() if key in new}
        if all(new[key].shape == value.shape for key, value in shared.items()):
            networks[name].load_state_dict(shared, strict=False)
