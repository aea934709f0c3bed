"""Online training, as in the paper: each round sends a new complex, is scored, and then updates once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from topolink import models
from topolink.settings import Weather
from topolink.simplicial.cochains import Complex
from topolink.simplicial.damage import Damage
from topolink.simplicial.guesses import FEATURES
from topolink.simplicial.repair import GRAPH
from topolink.simplicial.scores import is_right, share
from trainer import onnx_files
from trainer.optimisers import build_optimisers

from .lessons import Lessons
from .paper import Cochain, PaperLink, cochains_of
from .repairer import Repairer, play

OPTIMISERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}
_DEFAULT_RATE, _WARM_UP = 1e-2, 20

Curve = list[dict[str, float | None]]  # for each round: the shares right of damaged and received values
Progress = Callable[[], object]


@dataclass(frozen=True)
class Recipe:
    """How one of the paper's networks is trained. The receiver gets true targets, and gradients are free."""

    method: str
    embedding: int
    weather: Weather
    optimiser: str = "adam"
    learning_rate: float = 1e-3


def paper_lessons(lessons: Lessons, rounds: int, seed: int) -> list[tuple[Complex, list[Cochain]]]:
    rng = np.random.default_rng([seed, 3])
    return [(sent := lessons.draw(rng), cochains_of(sent)) for _ in range(rounds)]


def train_paper(
    recipe: Recipe, lessons: Sequence[tuple[Complex, list[Cochain]]], tick: Progress = lambda: None
) -> tuple[PaperLink, Curve]:
    if recipe.optimiser not in OPTIMISERS:
        raise ValueError(f"the optimiser must be one of {', '.join(OPTIMISERS)}, got {recipe.optimiser!r}")
    rng, curve = np.random.default_rng(recipe.weather.seed), []
    torch.manual_seed(recipe.weather.seed)
    network = PaperLink(recipe.method, recipe.embedding)
    optimiser = OPTIMISERS[recipe.optimiser](network.parameters(), recipe.learning_rate, fused=True)
    for sent, cochains in lessons:
        weather = replace(recipe.weather, seed=int(rng.integers(2**32)))
        damage = Damage.draw(sent.skeleton.counts, weather)
        outcome = network(cochains, weather, damage, rng)
        curve.append(_score(outcome.values, sent, damage))
        _update(network, outcome.loss, [optimiser])
        tick()
    return network.eval(), curve


def train_default(
    lessons: Lessons, rounds: int, seed: int, tick: Progress = lambda: None
) -> tuple[Repairer, Curve]:
    """One network for all conditions: each round draws its own SNR, row length and damage."""
    rng, curve = np.random.default_rng(seed), []
    torch.manual_seed(seed)
    network = Repairer()
    optimisers = build_optimisers(network, torch.float32)
    for index in range(rounds):
        sent = lessons.draw(rng)
        harm, mix = rng.uniform(0, 0.75) * (rng.random() < 0.95), rng.choice([0, 1, rng.random()])
        weather = Weather(28 * rng.random() ** 2 - 1, int(rng.integers(2**32)), harm * mix, harm * (1 - mix))
        damage = Damage.draw(sent.skeleton.counts, weather)
        loss, values = play(network, sent, weather, damage, rng)
        curve.append(_score(values, sent, damage))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _DEFAULT_RATE * min((index + 1) / _WARM_UP, 1 - index / rounds)
        _update(network, loss, optimisers)
        tick()
    return network, curve


def export_default(network: Repairer, folder: Path) -> models.Model:
    def example(simplices: int, links: int) -> dict[str, Tensor]:
        faces, cofaces = torch.randint(simplices, (2, links))
        return {"features": torch.rand(simplices, FEATURES), "faces": faces, "cofaces": cofaces}

    rows, pairs = {0: torch.export.Dim("simplices")}, {0: torch.export.Dim("links")}
    graph = onnx_files.export(
        network,
        [example(40, 90), example(1, 0), example(3000, 8000)],
        {"features": rows, "faces": pairs, "cofaces": pairs},
        ["choice", "distorted"],
    )
    return models.write(folder, {f"{GRAPH}.onnx": graph}, "complex")


def _score(values: np.ndarray, sent: Complex, damage: Damage) -> dict[str, float | None]:
    right = is_right(values, sent.values)
    return {"damaged": share(right, damage.any), "received": share(right, ~damage.any)}


def _update(network: nn.Module, loss: Tensor, optimisers: Sequence[torch.optim.Optimizer]) -> None:
    if not loss.requires_grad:  # no row was received
        return
    network.zero_grad()
    loss.backward()
    if nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True).isfinite():
        for optimiser in optimisers:
            optimiser.step()
