"""Transmissions to learn from, laid out by the real planner and scheduler."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from topolink.codecs.default import emphasis, levels, tiling
from topolink.codecs.default.plan import Planner
from topolink.codecs.default.schedule import Schedule
from topolink.codecs.default.sparse import WHOLE
from topolink.codecs.default.split import Aim
from topolink.radio.link_estimate import LinkEstimate

from .channel import probe, profile_of


@dataclass(frozen=True)
class Conditions:
    ratio: float = 1 / 16
    snr_db: float = 10.0
    hybrid: bool = True
    fading: bool = False
    surprise_db: float = 0.0  # the true SNR less the expected one
    top_up: float = 0.0  # the share of the analog symbols that a second burst brings
    margin_db: float = 0.0  # of the bits
    emphasised: float = 0.0  # the share of the tokens whose errors count more
    channel: str | None = None  # as a user writes it; by default AWGN, or Rayleigh if `fading`

    def over(self, channel: str | None, snr_db: float | None) -> "Conditions":
        """The same on a channel that the user has chosen, and at that SNR if there is one."""
        chosen = self if snr_db is None else replace(self, snr_db=snr_db)
        if channel is None:
            return chosen
        return replace(chosen, channel=channel, fading=profile_of(channel, chosen.snr_db).fading, top_up=0)

    @classmethod
    def draw(cls, rng: np.random.Generator, thumbnails: bool) -> "Conditions":
        ratios = (1 / 16, 1 / 3, 1) if thumbnails else (1 / 110, 1 / 18, 1 / 2)
        margin_db = rng.uniform(0, 9) * (rng.random() < 0.15)
        return cls(
            ratio=math.exp(rng.triangular(*np.log(ratios))),
            snr_db=rng.triangular(-6, 7, 24),
            hybrid=rng.random() < 0.92,
            fading=rng.random() < 0.15,
            surprise_db=rng.uniform(-8, 6) * (rng.random() < (0.5 if margin_db else 0.05)),
            top_up=rng.uniform(0.02, 0.5) * (rng.random() < 0.12),
            margin_db=margin_db,
            emphasised=rng.random() ** 2 * (rng.random() < 0.2),
        )


@dataclass(frozen=True)
class Episode:
    """One or more messages. Tensors are (n, h, w, 768) unless it says otherwise.

    Precisions hold for a burst that needs no scaling to reach power 1.
    """

    pictures_per_message: int
    basis_indices: np.ndarray  # (n, h, w)
    colours: Tensor  # (n, h, w, 2, 3, 3): the rotations of the DC values and of the others
    emphasis: Tensor  # (n, h, w)
    base_layer: Tensor
    residual: Tensor
    levels: Tensor  # of the residual
    power: Tensor  # each squared value's share of the first burst's power
    planned: Tensor  # the precision that the transmitter expects of the first burst
    first: Tensor  # the precision that it really brings
    later: Tensor  # and that of the second burst
    noise: Tensor | None  # None stands for fresh Gaussian noise
    predicted: Tensor  # (n,) whether there is a base layer to predict from
    prior: Tensor  # the levels before the base layer

    @classmethod
    def joined(cls, episodes: Sequence["Episode"]) -> "Episode":
        def join(parts: list[Any]) -> Any:
            if isinstance(parts[0], np.ndarray):
                return np.concatenate(parts)
            return torch.cat(parts) if isinstance(parts[0], Tensor) else parts[0]

        return cls(**{name: join([getattr(each, name) for each in episodes]) for name in vars(episodes[0])})

    def to(self, device: torch.device) -> "Episode":
        moved: dict[str, Any] = {
            name: each.to(device) for name, each in vars(self).items() if isinstance(each, Tensor)
        }
        return replace(self, **moved)


def stage(planner: Planner, images: np.ndarray, conditions: Conditions, rng: np.random.Generator) -> Episode:
    """(n, H, W, 3) pictures as one message."""
    link_estimate = LinkEstimate(conditions.snr_db, conditions.fading, conditions.margin_db)
    budget = round(images.size * conditions.ratio)
    grades = _grades(images, conditions.emphasised, rng) if conditions.emphasised else None
    plan = planner.plan(images, link_estimate, Aim(budget, hybrid=conditions.hybrid), grades)
    base, colours = plan.base, plan.base.axes.colours
    analog = max(8, budget - link_estimate.symbols_for(len(plan.bits)))
    top_up, schedule = int(analog * conditions.top_up), Schedule(base.levels, base.emphasis)

    def burst(symbols: int) -> tuple[np.ndarray, np.ndarray]:
        weight, precision = np.zeros((2, *plan.residual.shape), np.float32)
        if symbols:
            sent = schedule.next(symbols, link_estimate.analog_snr_db)
            fades = rng.exponential(size=len(sent.where)) if conditions.fading else 1
            weight.ravel()[sent.where] = sent.amplitude**2
            precision.ravel()[sent.where] = (
                sent.amplitude**2 * fades * 10 ** ((conditions.snr_db + conditions.surprise_db) / 10)
            )
        return weight, precision

    (weight, first), (_, later), noise = burst(analog - top_up), burst(top_up), None
    if conditions.channel:
        where, noise = rng.permutation(np.flatnonzero(weight)), rng.standard_normal(weight.shape, np.float32)
        values = plan.residual.ravel()[where] * np.sqrt(weight.ravel()[where])
        snr, noise.ravel()[where] = probe(conditions.channel, conditions.snr_db, values, rng)
        first.ravel()[where] = weight.ravel()[where] * snr
    shares = (
        weight / (2 * (analog - top_up)),
        weight * levels.linear_snr(link_estimate.analog_snr_db),
        first,
        later,
    )
    power, planned, first_precision, later_precision = (torch.from_numpy(each).bfloat16() for each in shares)
    return Episode(
        pictures_per_message=len(images),
        basis_indices=base.axes.bases.of_token,
        colours=torch.from_numpy(colours.matrices[np.stack([0 * colours.of_token, colours.of_token], -1)]),
        emphasis=torch.from_numpy(base.emphasis),
        base_layer=torch.from_numpy(base.base_layer[WHOLE]),
        residual=torch.from_numpy(plan.residual),
        levels=torch.from_numpy(base.levels),
        power=power,
        planned=planned,
        first=first_precision,
        later=later_precision,
        noise=None if noise is None else torch.from_numpy(noise),
        predicted=torch.full((len(images),), base.prior is not None),
        prior=torch.from_numpy(base.levels if base.prior is None else base.prior),
    )


def _grades(images: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Random emphasis on a share of the tokens, more often on those with contrast."""
    contrast = np.sqrt(np.square(tiling.analyse(images)[0] * emphasis.IS_AC).mean(3))
    score = np.log1p(contrast) + rng.normal(0, 0.5, contrast.shape)
    grades = (score - np.quantile(score, 1 - share)) * 2 ** rng.uniform(0.5, 3)
    return np.ceil(grades).clip(0, 14).astype(int)
