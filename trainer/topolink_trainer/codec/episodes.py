"""Transmissions to learn from: the real planner and scheduler, and a differentiable channel."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from topolink.codecs.default import levels, refine
from topolink.codecs.default.bases import TokenBases
from topolink.codecs.default.plan import Planner
from topolink.codecs.default.schedule import Schedule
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
        return cls(
            ratio=math.exp(rng.triangular(*np.log(ratios))),
            snr_db=rng.triangular(-6, 7, 26),
            hybrid=rng.random() < 0.75,
            fading=rng.random() < 0.15,
            surprise_db=rng.uniform(-8, 4) * (rng.random() < 0.08),
            top_up=rng.uniform(0.02, 0.5) * (rng.random() < 0.12),
        )


@dataclass(frozen=True)
class Episode:
    """Tensors are (n, h, w, 768). Precisions hold for a burst that needs no scaling to reach power 1."""

    token_bases: TokenBases
    base_layer: Tensor
    residual: Tensor
    variance: Tensor
    power: Tensor  # each squared value's share of the first burst's power
    planned: Tensor  # the precision that the transmitter expects of the first burst
    first: Tensor  # the precision that it really brings
    later: Tensor  # and that of the second burst
    noise: Tensor


def stage(
    planner: Planner,
    images: np.ndarray,
    conditions: Conditions,
    rng: np.random.Generator,
    device: torch.device,
) -> Episode:
    link_estimate, budget = (
        LinkEstimate(conditions.snr_db, conditions.fading),
        round(images.size * conditions.ratio),
    )
    plan = planner.plan(images, link_estimate, Aim(budget, hybrid=conditions.hybrid))
    analog = max(8, budget - link_estimate.symbols_for(len(plan.bits)))
    top_up, schedule = int(analog * conditions.top_up), Schedule(plan.base.levels)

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

    (weight, first), (_, later) = burst(analog - top_up), burst(top_up)
    noise = rng.standard_normal(weight.shape, np.float32)
    if conditions.channel:
        where = rng.permutation(np.flatnonzero(weight))
        values = plan.residual.ravel()[where] * np.sqrt(weight.ravel()[where])
        snr, noise.ravel()[where] = probe(conditions.channel, conditions.snr_db, values, rng)
        first.ravel()[where] = weight.ravel()[where] * snr
    arrays = (
        plan.base.base_layer,
        plan.residual,
        levels.variances(plan.base.levels),
        weight / (2 * (analog - top_up)),
        weight * levels.linear_snr(link_estimate.analog_snr_db),
        first,
        later,
        noise,
    )
    return Episode(plan.base.token_bases, *(torch.from_numpy(array).to(device) for array in arrays))


def squared_error(episode: Episode, encoder: refine.Network | None, decoder: refine.Network | None) -> Tensor:
    """The mean squared error of the pixels, their rounding included."""
    latent, token_bases = episode.residual, episode.token_bases
    if encoder is not None:
        error = refine.remaining(episode.variance, episode.planned)
        pictures = refine.foresight(
            token_bases, episode.base_layer + latent, latent * error / episode.variance, torch
        )
        latent = latent + error.sqrt() * refine.proposal(
            encoder, token_bases, pictures, latent, episode.variance, error, torch
        )
    first = episode.first / ((episode.power * latent.square()).sum() + 1e-6)
    precision = first + episode.later
    total = first * latent + episode.later * episode.residual + (precision + 1e-20).sqrt() * episode.noise
    value, error = refine.estimate(total, episode.variance, precision)
    if decoder is not None:
        pictures = token_bases.synthesise(episode.base_layer + value, torch)
        value = value + error.sqrt() * refine.proposal(
            decoder, token_bases, pictures, value, episode.variance, error, torch
        )
    return (value - episode.residual).square().mean() + 1 / 12
