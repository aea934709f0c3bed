"""A training run of one of the paper's systems: its recipe, its chosen features and its checkpoint."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save
from torch import nn

from topolink import models
from topolink.codecs.paper import codec
from topolink.codecs.paper.tiles import Topology
from topolink.files import make_folder, write_whole
from topolink_trainer import checkpoint, distributed, loop, onnx_files

from .data import Crops
from .stages import Stages
from .systems import FULL, Design

RECIPE, TOPOLOGY = "recipe.json", f"{codec.TOPOLOGY}.safetensors"
_FEATURE_SAMPLE = 2000


@dataclass(frozen=True)
class Method:
    optimiser: str
    learning_rate: float
    batches: dict[int, int]  # for each process, by the side of a crop; the contrastive loss needs 2
    mirrored_sides: tuple[int, ...] = ()  # of the crops that are also flipped and transposed


METHODS = {
    "paper": Method("adam", 1e-4, {32: 128, 256: 16}),
    "cpu": Method("muon", 6e-4, {32: 16, 256: 2}, (32,)),
}


@dataclass(frozen=True)
class Recipe:
    data: str
    design: Design
    minutes: float
    method: str = "cpu"
    seed: int = 0
    learning_rate: float | None = None  # by default the method's

    def __post_init__(self) -> None:
        loop.check_positive(
            minutes=self.minutes, learning_rate=1 if self.learning_rate is None else self.learning_rate
        )
        if self.method not in METHODS:
            raise ValueError(f"recipe must be one of {', '.join(METHODS)}, got {self.method!r}")

    @classmethod
    def read(cls, run: Path) -> "Recipe":
        stored = json.loads((run / RECIPE).read_bytes())
        if "design" not in stored:
            raise ValueError(f"{run} is a run of the default codec")
        return cls(**stored | {"design": Design(**stored["design"])})


def train_run(run: Path, recipe: Recipe, start: Path | None = None) -> checkpoint.Progress:
    """Resume the run if it has a checkpoint; else begin it, from the model in `start` if there is one."""
    design, method = recipe.design, METHODS[recipe.method]
    resuming = (run / checkpoint.FILE_NAME).exists()
    if resuming and (before := Recipe.read(run).design) != design:
        raise ValueError(f"{run} holds a run of {before}: choose another --out")
    crops = Crops.of(recipe.data, design.preset.crop)
    torch.manual_seed(recipe.seed)
    networks: Any = design.build()
    if resuming:
        topology = read_topology(run)
    elif start:
        topology = take_over(networks, models.load(start))
    else:
        sample = crops.batch(np.random.default_rng(0), _FEATURE_SAMPLE * 32 // crops.side)
        topology = Topology.fit(sample, design.features)
        if design.system == FULL:
            networks["tda-recovery"].decision.fetch_vgg16()
    if distributed.is_main():
        make_folder(run)
        write_whole(run / TOPOLOGY, save(vars(topology)))
        write_whole(
            run / RECIPE, json.dumps(asdict(recipe) | {"data": str(Path(recipe.data).resolve())}).encode()
        )

    stages = Stages(design, networks.to(loop.best_device()), topology, weighted=recipe.method == "cpu")

    def loss_of(rng: np.random.Generator, done: float) -> torch.Tensor:
        stage = design.last_stage if start else stages.at(done)
        batch = crops.batch(rng, method.batches[crops.side], crops.side in method.mirrored_sides)
        return stages.loss(batch, stage, rng)

    def validate() -> dict[str, float]:
        images, scores = crops.held_out[: -(-len(crops.held_out) // 4)], {}
        for copies in sorted({1, design.copies}):
            snr = np.tile(10.0 * (np.arange(design.copies) < copies), (len(images), 1))
            errors = stages.send(images, snr, np.random.default_rng(0)).errors
            scores[f"psnr_db_after_{copies}"] = -10 * errors.mean().log10().item()
        return scores

    return loop.fit(
        networks,
        loss_of,
        validate,
        run / checkpoint.FILE_NAME,
        minutes=recipe.minutes,
        learning_rate=recipe.learning_rate or method.learning_rate,
        seed=recipe.seed,
        optimiser=method.optimiser,
    )


def read_topology(run: Path) -> Topology:
    return Topology.of(load_file(run / TOPOLOGY))


def take_over(networks: nn.ModuleDict, model: models.Model) -> Topology:
    for name, network in networks.items():
        onnx_files.load_weights(network, model.read(f"{name}.onnx"))
    return Topology.of(model.tables(codec.TOPOLOGY))
