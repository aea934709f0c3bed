"""Fitting the default codec's tables: bases, classes, context networks and the base layer's statistics."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from topolink.codecs.default import base_layer, context, levels, tiling, transform
from topolink.codecs.default.bases import Bases, TokenBases
from topolink.codecs.default.colours import Colours
from topolink.codecs.default.side_info import BAND, TIERS, Prior, SideInfo
from topolink_trainer.data import Pictures

from .classes import FLOORS, fit_classes
from .quantiser import fit_quantiser

Tables = dict[str, np.ndarray]
Report = Callable[[str], None]

_TIER_SHARES = (0.03, 0.07, 0.12, 0.23, 0.55)
_SIDE = 192
_COLOUR_FLOOR = 50.0
_NATS_PER_LEVEL = float(np.log(2) / 4)


class ContextTwin(nn.Module):
    """`ContextNetwork` in floating point, for training."""

    def __init__(
        self, classes: int, neighbours: int, outputs: int, embedding: int = 32, hidden: int = 192
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(classes + TIERS, embedding)
        self.hidden, self.output = nn.Linear(neighbours * embedding, hidden), nn.Linear(hidden, outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, classes: torch.Tensor) -> torch.Tensor:
        hidden = self.hidden(self.embedding(classes).flatten(-2))
        return self.output(hidden.clamp(0, context.HIDDEN_MAX / context.HIDDEN_SCALE))

    @torch.no_grad()
    def confine(self) -> None:
        """Keep the weights inside what eight bits hold."""
        self.embedding.weight.clamp_(-127 / context.EMBEDDING_SCALE, 127 / context.EMBEDDING_SCALE)
        for layer in (self.hidden, self.output):
            layer.weight.clamp_(-127 / context.WEIGHT_SCALE, 127 / context.WEIGHT_SCALE)

    def tables(self, name: str) -> Tables:
        self.confine()
        parts = {
            "embedding": (self.embedding.weight * context.EMBEDDING_SCALE, np.int8),
            "hidden": (self.hidden.weight.T * context.WEIGHT_SCALE, np.int8),
            "hidden_bias": (self.hidden.bias * context.EMBEDDING_SCALE * context.WEIGHT_SCALE, np.int32),
            "output": (self.output.weight.T * context.WEIGHT_SCALE, np.int8),
            "output_bias": (self.output.bias * context.HIDDEN_SCALE * context.WEIGHT_SCALE, np.int32),
        }
        return {
            f"{name}.{part}": value.detach().round().numpy().astype(kind, order="C")
            for part, (value, kind) in parts.items()
        }


def fit_tables(pictures: Pictures, batches: int, seed: int, report: Report) -> Tables:
    """Fit every table on `batches` of four crops each (the context networks see twice as many)."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)

    def draw(count: int) -> Iterator[np.ndarray]:
        for _ in range(count):
            coefficients = tiling.analyse(pictures.batch(rng, 4, _SIDE))[0]
            for picture in coefficients[:, None]:
                Colours.find(picture, _COLOUR_FLOOR).apply(picture)
            yield coefficients

    report("bases and classes")
    tables = fit_classes(list(draw(batches)), rng) | {"rotates_colours": np.array([True])}
    classes = len(tables["class_levels"])
    refinement = ContextTwin(classes, len(context.AROUND), transform.COEFFICIENTS)
    succession = ContextTwin(classes, len(context.BEFORE), classes)
    with torch.no_grad():
        for network in (refinement, succession):
            network.embedding.weight.copy_(_likeness(tables, network.embedding.embedding_dim, rng))
        succession.output.bias.copy_(torch.from_numpy(np.log(tables["class_shares"]) / _NATS_PER_LEVEL))
    tables |= refinement.tables("refinement") | succession.tables("succession")
    report("context networks")
    _train_context(refinement, succession, tables, draw(4 * batches), 4 * batches, rng)
    tables |= refinement.tables("refinement") | succession.tables("succession")
    report("base layer")
    return tables | fit_quantiser(*_members(Prior(tables), draw(batches // 2 + 1), rng))


def _likeness(tables: Tables, size: int, rng: np.random.Generator) -> torch.Tensor:
    """Starting embeddings in which classes lie close if their spectra, and the places of their detail, do."""
    deviation = levels.DEVIATION[tables["class_levels"]][:, None, None].astype(np.float32)
    token_bases = TokenBases(Bases(tables["bases"], tables["basis_variances"]), tables["class_turns"])
    energy = []
    for _ in range(32):
        drawn = token_bases.apply(
            deviation * rng.standard_normal(transform.COEFFICIENTS, np.float32), back=True
        )
        luma = transform.from_tokens(drawn)[:, 0].reshape(len(drawn), -1)
        energy.append(np.square(np.c_[drawn[:, 0, 0], luma, luma]))
    looks = torch.from_numpy(np.log(np.mean(energy, 0) + 10))
    left, strength, _ = torch.linalg.svd(looks - looks.mean(0), full_matrices=False)
    embedding = left[:, :size] * strength[:size].sqrt()
    return functional.pad(embedding * 1.5 / embedding[:, 0].std(), (0, 0, 0, TIERS))


def _side_info(prior: Prior, coefficients: np.ndarray, rng: np.random.Generator) -> tuple[SideInfo, float]:
    tier = int(rng.choice(TIERS, p=_TIER_SHARES))
    floor = FLOORS[tier] * 2 ** rng.uniform(-2.5, 2.5)
    return prior.describe(coefficients, tier, floor)[0], floor


def _train_context(
    refinement: ContextTwin,
    succession: ContextTwin,
    tables: Tables,
    batches: Iterator[np.ndarray],
    steps: int,
    rng: np.random.Generator,
) -> None:
    prior = Prior(tables)
    optimiser = torch.optim.Adam([*refinement.parameters(), *succession.parameters()], fused=True)
    is_ac = torch.from_numpy(BAND % 16 > 0)
    for step, coefficients in enumerate(batches):
        side_info, floor = _side_info(prior, coefficients, rng)
        around, before = (
            torch.from_numpy(context.neighbours(side_info.classes, offsets, prior.outside(side_info.tier)))
            for offsets in (context.AROUND, context.BEFORE)
        )
        base = tables["class_levels"][side_info.classes] + (side_info.spectrum[BAND] - levels.UNIT).astype(
            np.float32
        )
        variance = ((torch.from_numpy(base) + refinement(around)) * _NATS_PER_LEVEL).exp() + floor
        misfit = (torch.from_numpy(coefficients).square() + floor) / variance + variance.log()
        span = prior.span(side_info.tier)
        scores = succession(before)[..., span].flatten(0, 2) * _NATS_PER_LEVEL
        surprise = functional.cross_entropy(
            scores, torch.from_numpy(side_info.classes).flatten() - span.start
        )
        optimiser.zero_grad()
        ((misfit * is_ac).sum(-1).mean() / 2 + surprise).backward()
        for network in (refinement, succession):
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = 6e-3 * min(1, (step + 1) / 20, 1.3 * (1 - step / steps))
        optimiser.step()
        refinement.confine()
        succession.confine()


def _members(
    prior: Prior, batches: Iterator[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The ranks and the values, in steps, of typical base layers."""
    ranks, scaled = [], []
    for coefficients in batches:
        side_info, floor = _side_info(prior, coefficients, rng)
        steps = base_layer.Steps(int(levels.level_of(150 * floor)))
        members = base_layer.Members.find(prior.levels(side_info), steps)
        ranks.append(members.rank)
        scaled.append(members.scale(coefficients))
    return np.concatenate(ranks), np.concatenate(scaled)
