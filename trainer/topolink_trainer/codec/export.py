"""The default codec's networks as files of a model folder."""

from typing import cast

import torch
from torch import Tensor, nn

from topolink.codecs.default.transform import COEFFICIENTS, TOKEN
from topolink.models import Model
from topolink_trainer import onnx_files
from topolink_trainer.networks.presets import REFINERS, networks_from
from topolink_trainer.networks.refiner import Refiner

# Images, and rows and columns of tokens.
_GRIDS = ((2, 7, 10), (1, 1, 1), (1, 2, 2), (1, 1, 13), (3, 4, 8), (1, 32, 48))
_STATES = 3  # value, spread and trust


def export_networks(networks: nn.ModuleDict) -> dict[str, bytes]:
    count, rows, columns = (torch.export.Dim(name) for name in ("count", "rows", "columns"))
    shapes = [{0: count, 2: TOKEN * rows, 3: TOKEN * columns}, *[{0: count, 1: rows, 2: columns}] * _STATES]
    return {
        f"{name}.onnx": onnx_files.export(
            network,
            [_example(cast(Refiner, network).pictures, *grid) for grid in _GRIDS],
            shapes,
            ["pixels", "coefficients"],
        )
        for name, network in networks.items()
    }


def import_networks(model: Model) -> nn.ModuleDict:
    weights = {
        f"{name}.{key}": value
        for name in REFINERS
        if f"{name}.onnx" in model.file_names
        for key, value in onnx_files.weights_in(model.read(f"{name}.onnx")).items()
    }
    return networks_from(weights)


def _example(pictures: int, count: int, rows: int, columns: int) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    states = torch.rand(_STATES, count, rows, columns, COEFFICIENTS, generator=generator)
    pixels = 4 * torch.randn(count, 3 * pictures, TOKEN * rows, TOKEN * columns, generator=generator)
    return [pixels, *(state.clone() for state in states)]
