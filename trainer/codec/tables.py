"""Fitting the default codec's tables: classes, context networks and the skeleton's statistics."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from topolink.codecs.default import context, levels, skeleton, transform
from topolink.codecs.default.outline import (
    BAND,
    CLASSES,
    TIERS,
    Outline,
    Prior,
    classify,
    dc_falloff,
    tier_classes,
)
from trainer.data import Pictures

Tables = dict[str, np.ndarray]
Report = Callable[[str], None]

_FLOORS = (1000.0, 400.0, 120.0, 35.0, 8.0)  # the variance below which each tier need not tell classes apart
_TIER_SHARES = (0.03, 0.07, 0.12, 0.23, 0.55)
_SIDE = 192
_NATS_PER_LEVEL = float(np.log(2) / 4)


class ContextTwin(nn.Module):
    """`ContextNetwork` in floating point, for training."""

    def __init__(self, neighbours: int, outputs: int, embedding: int = 32, hidden: int = 192) -> None:
        super().__init__()
        self.embedding = nn.Embedding(CLASSES + len(TIERS), embedding)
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
            yield transform.analyse(transform.to_planes(pictures.batch(rng, 4, _SIDE))[0])

    report("classes")
    tables = _fit_classes(list(draw(batches)), rng)
    refinement = ContextTwin(len(context.AROUND), transform.COEFFICIENTS)
    succession = ContextTwin(len(context.BEFORE), CLASSES)
    with torch.no_grad():
        for network in (refinement, succession):
            network.embedding.weight.copy_(_likeness(tables["class_levels"], network.embedding.embedding_dim))
        succession.output.bias.copy_(torch.from_numpy(np.log(tables["class_shares"]) / _NATS_PER_LEVEL))
    tables |= refinement.tables("refinement") | succession.tables("succession")
    report("context networks")
    _train_context(refinement, succession, tables, draw(4 * batches), 4 * batches, rng)
    tables |= refinement.tables("refinement") | succession.tables("succession")
    report("skeleton")
    return tables | _fit_skeleton(Prior(tables), draw(batches // 2 + 1), rng)


def _fit_classes(batches: list[np.ndarray], rng: np.random.Generator) -> Tables:
    """Hard EM for a mixture of diagonal Gaussians, one mixture per tier."""
    dc = [
        np.square(batch[..., transform.DC]) / np.exp2(dc_falloff(*batch.shape[1:3]) / 4)[..., None]
        for batch in batches
    ]
    dc_levels = levels.level_of(np.median([plane.mean((0, 1, 2)) for plane in dc], 0))
    tokens = rng.permutation(np.concatenate([batch.reshape(-1, transform.COEFFICIENTS) for batch in batches]))
    batches.clear()
    tokens[:, transform.DC] = 0
    energy = torch.from_numpy(tokens).square()
    class_levels, class_shares = [], []
    for size, floor in zip(TIERS, _FLOORS, strict=True):
        seen = min(len(tokens), 20_000 + 500 * size)
        labels = energy[:seen].sum(1).argsort().argsort() * size // seen
        for round_index in range(11):
            count = labels.bincount(minlength=size)[:, None] + 1e-2
            total = torch.zeros(size, transform.COEFFICIENTS).index_add(0, labels, energy[: len(labels)])
            fitted = levels.level_of((total / count + 0.02).numpy()).astype(np.uint8)
            shares = (count / count.sum()).numpy()[:, 0]
            if round_index < 10:
                labels = torch.from_numpy(
                    classify(tokens[: seen if round_index >= 7 else seen // 3], fitted, shares, floor)
                )
        class_levels.append(fitted)
        class_shares.append(shares)
    return {
        "class_levels": np.concatenate(class_levels),
        "class_shares": np.concatenate(class_shares),
        "dc_levels": dc_levels.astype(np.int32),
    }


def _likeness(class_levels: np.ndarray, size: int) -> torch.Tensor:
    """Starting embeddings in which classes with like spectra lie close together."""
    spectra = torch.from_numpy(np.log(levels.VARIANCE[class_levels] + 10)).float()
    left, strength, _ = torch.linalg.svd(spectra - spectra.mean(0), full_matrices=False)
    embedding = left[:, :size] * strength[:size].sqrt()
    return functional.pad(embedding * 1.5 / embedding[:, 0].std(), (0, 0, 0, len(TIERS)))


def _outline(prior: Prior, coefficients: np.ndarray, rng: np.random.Generator) -> tuple[Outline, float]:
    tier = int(rng.choice(len(TIERS), p=_TIER_SHARES))
    floor = _FLOORS[tier] * 2 ** rng.uniform(-2.5, 2.5)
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
        outline, floor = _outline(prior, coefficients, rng)
        around, before = (
            torch.from_numpy(context.neighbours(outline.classes, offsets, CLASSES + outline.tier))
            for offsets in (context.AROUND, context.BEFORE)
        )
        base = tables["class_levels"][outline.classes] + (outline.spectrum[BAND] - levels.UNIT).astype(
            np.float32
        )
        variance = ((torch.from_numpy(base) + refinement(around)) * _NATS_PER_LEVEL).exp() + floor
        misfit = (torch.from_numpy(coefficients).square() + floor) / variance + variance.log()
        span = tier_classes(outline.tier)
        scores = succession(before)[..., span].flatten(0, 2) * _NATS_PER_LEVEL
        surprise = functional.cross_entropy(scores, torch.from_numpy(outline.classes).flatten() - span.start)
        optimiser.zero_grad()
        ((misfit * is_ac).sum(-1).mean() / 2 + surprise).backward()
        for network in (refinement, succession):
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = 6e-3 * min(1, (step + 1) / 20, 1.3 * (1 - step / steps))
        optimiser.step()
        refinement.confine()
        succession.confine()


def _fit_skeleton(prior: Prior, batches: Iterator[np.ndarray], rng: np.random.Generator) -> Tables:
    ranks, scaled = [], []
    for coefficients in batches:
        outline, floor = _outline(prior, coefficients, rng)
        members = skeleton.Members.find(prior.levels(outline), int(levels.level_of(150 * floor)))
        ranks.append(members.rank)
        scaled.append(members.scale(coefficients))
    rank, value = np.concatenate(ranks), np.concatenate(scaled)
    index = skeleton.quantise(value).clip(-skeleton.LARGEST, skeleton.LARGEST)

    # Counts, backed by a heavy-tailed curve where they are few.
    symbols = np.arange(-skeleton.LARGEST, skeleton.LARGEST + 1)
    deviation = np.exp2((np.arange(skeleton.RANKS)[:, None] - skeleton.BELOW_STEP) / 8)
    curve = (1 + np.square(symbols / deviation) / 4) ** -3.5 + 1e-8
    counts = np.zeros(curve.shape)
    np.add.at(counts, (rank, index + skeleton.LARGEST), 0.5)
    odds = counts + counts[:, ::-1] + 300 * np.maximum(deviation, 1) * curve / curve.sum(1, keepdims=True)

    offset, cell = (value - index).clip(-1, 1), 2 * rank + (index != 0)
    seen = np.bincount(cell, minlength=2 * skeleton.RANKS) + 20
    centroid = np.bincount(cell, offset * np.sign(index), len(seen)) / seen
    variance = (np.bincount(cell, np.square(offset), len(seen)) + 20 / 12) / seen - np.square(centroid)
    return {
        "skeleton_odds": odds.astype(np.float32),
        "skeleton_centroid": centroid[1::2].astype(np.float32),
        "skeleton_residual": (levels.level_of(variance) - levels.UNIT).reshape(-1, 2).astype(np.int32),
    }
