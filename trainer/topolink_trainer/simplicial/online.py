"""Online training, as in the paper: each round sends a new complex, is scored, and then updates once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from topolink import models
from topolink.codecs.simplicial.guesses import FEATURES
from topolink.codecs.simplicial.repair import GRAPH
from topolink.files import make_folder
from topolink.progress import track
from topolink.radio.channel.damage import Damage
from topolink.settings import Weather
from topolink.sources.complexes.cochains import Complex, Group
from topolink.sources.complexes.scores import is_right, share
from topolink_trainer import checkpoint, onnx_files
from topolink_trainer.optimisers import build_optimisers

from .dataset import Dataset
from .paper import METHODS, Cochain, PaperLink, cochains_of
from .repairer import Repairer, play

OPTIMISERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}
_PAPER_RATE, _DEFAULT_RATE, _WARM_UP = 1e-3, 1e-2, 20

Curve = list[dict[str, float | None]]  # for each round: the shares right of damaged and received values


@dataclass(frozen=True)
class Recipe:
    """The receiver gets true targets, and gradients are free. Of the weather, the default takes the seed."""

    method: str
    embedding: int
    weather: Weather
    optimiser: str = "adam"

    def __post_init__(self) -> None:
        for name, choices in {"method": ("default", *METHODS), "optimiser": OPTIMISERS}.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, got {getattr(self, name)!r}")


def train(recipe: Recipe, groups: Sequence[Group], rounds: int, folder: Path) -> dict[str, list[float]]:
    """Write the default as a model folder, or a network of the paper as a checkpoint. Returns its curve."""
    is_default, seed = recipe.method == "default", recipe.weather.seed
    dataset = Dataset(groups, varied=is_default)
    models.check_kind(folder, "complex")
    make_folder(folder)
    if is_default:
        repairer, curve = train_default(dataset, rounds, seed)
        export_default(repairer, folder)
    else:
        network, curve = train_paper(recipe, _shown(paper_examples(dataset, rounds, seed), rounds))
        checkpoint.store(folder / f"{recipe.method}.safetensors", network, [], checkpoint.Progress(rounds))
    return smoothed(curve)


def paper_examples(dataset: Dataset, rounds: int, seed: int) -> Iterable[tuple[Complex, list[Cochain]]]:
    rng = np.random.default_rng([seed, 3])
    return ((sent := dataset.draw(rng), cochains_of(sent)) for _ in range(rounds))


def train_paper(recipe: Recipe, dataset: Iterable[tuple[Complex, list[Cochain]]]) -> tuple[PaperLink, Curve]:
    rng, curve = np.random.default_rng(recipe.weather.seed), []
    torch.manual_seed(recipe.weather.seed)
    network = PaperLink(recipe.method, recipe.embedding)
    optimiser = OPTIMISERS[recipe.optimiser](network.parameters(), _PAPER_RATE, fused=True)
    for sent, cochains in dataset:
        weather = replace(recipe.weather, seed=int(rng.integers(2**32)))
        damage = Damage.draw(sent.skeleton.counts, weather)
        outcome = network(cochains, weather, damage, rng)
        curve.append(_score(outcome.values, sent, damage))
        _update(network, outcome.loss, [optimiser])
    return network.eval(), curve


def train_default(dataset: Dataset, rounds: int, seed: int) -> tuple[Repairer, Curve]:
    """One network for all conditions: each round draws its own SNR, row length and damage."""
    rng, curve = np.random.default_rng(seed), []
    torch.manual_seed(seed)
    network = Repairer()
    optimisers = build_optimisers(network, torch.float32)
    for index in _shown(range(rounds), rounds):
        sent = dataset.draw(rng)
        harm, mix = rng.uniform(0, 0.75) * (rng.random() < 0.95), rng.choice([0, 1, rng.random()])
        weather = Weather(28 * rng.random() ** 2 - 1, int(rng.integers(2**32)), harm * mix, harm * (1 - mix))
        damage = Damage.draw(sent.skeleton.counts, weather)
        loss, values = play(network, sent, weather, damage, rng)
        curve.append(_score(values, sent, damage))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _DEFAULT_RATE * min((index + 1) / _WARM_UP, 1 - index / rounds)
        _update(network, loss, optimisers)
    return network, curve


def export_default(network: Repairer, folder: Path) -> models.Model:
    def example(simplices: int, links: int) -> list[Tensor]:
        faces, cofaces = torch.randint(simplices, (2, links))
        return [torch.rand(simplices, FEATURES), faces, cofaces]

    rows, pairs = {0: torch.export.Dim("simplices")}, {0: torch.export.Dim("links")}
    graph = onnx_files.export(
        network,
        [example(40, 90), example(1, 0), example(3000, 8000)],
        [rows, pairs, pairs],
        ["choice", "distorted"],
    )
    return models.write(folder, {f"{GRAPH}.onnx": graph}, "complex")


def smoothed(curve: Curve, points: int = 20) -> dict[str, list[float]]:
    """The last round of each interval, and its mean scores; NaN where there was nothing to score."""
    intervals = np.array_split(np.arange(len(curve)), min(points, len(curve)))
    scores = {
        name: np.ma.masked_invalid(np.array([each[name] for each in curve], float)) for name in curve[0]
    }
    return {"round": [float(rounds[-1] + 1) for rounds in intervals]} | {
        name: [float(np.ma.filled(each[rounds].mean(), np.nan)) for rounds in intervals]
        for name, each in scores.items()
    }


def _shown[T](rounds: Iterable[T], total: int) -> Iterable[T]:
    return track(rounds, "training", total)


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
