"""An episode through the networks and a differentiable channel."""

from collections.abc import Mapping

import torch
from torch import Tensor

from topolink.codecs.default import levels, refine
from topolink.codecs.default.emphasis import IS_AC
from topolink.sources.images.quality import ROUNDING_MSE

from .episodes import Episode
from .rotation import Rotation

type Networks = Mapping[str, refine.Network]

_UNSENT_WEIGHT = 0.3


def squared_errors(episode: Episode, networks: Networks, matrices: Tensor) -> Tensor:
    """Each message's MSE, with its emphasis and the pixels' rounding."""
    rotation, variance = (
        Rotation(matrices, episode.basis_indices, episode.colours),
        _variances(episode.levels),
    )
    means = _means(episode, networks["predictor"], rotation) if "predictor" in networks else 0
    base, residual = episode.base_layer + means, episode.residual - means

    error = refine.remaining(variance, episode.planned.float())
    pictures = refine.foresight(
        rotation.synthesise(base + residual), rotation.synthesise(residual * error / variance), torch
    )
    latent = residual + error.sqrt() * refine.proposal(
        networks["encoder"], rotation, pictures, residual, variance, error, torch
    )

    power = _by_message(episode, episode.power * latent.square()).sum(1) + 1e-6
    first = episode.first / power.repeat_interleave(episode.pictures_per_message).view(-1, 1, 1, 1)
    later = episode.later
    noise = torch.randn_like(latent) if episode.noise is None else episode.noise
    total = first * latent + later * residual + (first + later + 1e-20).sqrt() * noise
    value, error = refine.estimate(total, variance, first + later)
    pictures = rotation.synthesise(base + value)
    value = value + error.sqrt() * refine.proposal(
        networks["decoder"], rotation, pictures, value, variance, error, torch
    )
    weight = _variances(levels.UNIT + episode.emphasis[..., None] * torch.tensor(IS_AC, device=base.device))
    return _by_message(episode, weight * (value - residual).square()).mean(1) + ROUNDING_MSE


def unpredicted_power(episode: Episode, networks: Networks, matrices: Tensor) -> Tensor:
    """Each message's power without the predicted means, with a little weight on what is not sent."""
    means = _means(episode, networks["predictor"], Rotation(matrices, episode.basis_indices, episode.colours))
    left = (episode.residual - means).square()
    sent, whole = (_by_message(episode, each).sum(1) + 1e-3 for each in (episode.power * left, left))
    return sent * whole**_UNSENT_WEIGHT


def _means(episode: Episode, predictor: refine.Network, rotation: Rotation) -> Tensor:
    prior, left, base = _variances(episode.prior), _variances(episode.levels), episode.base_layer
    proposed = refine.proposal(predictor, rotation, rotation.synthesise(base), base, prior, left, torch)
    return episode.predicted.view(-1, 1, 1, 1) * left.sqrt() * proposed


def _by_message(episode: Episode, values: Tensor) -> Tensor:
    return values.reshape(len(values) // episode.pictures_per_message, -1)


def _variances(coefficient_levels: Tensor) -> Tensor:
    return ((coefficient_levels.float() - levels.UNIT) / 4).exp2()
