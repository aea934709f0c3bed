"""The five stages of the paper's Algorithm 2: what each sends, and what learns from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from topolink.codecs.paper import symbols, tiles
from topolink.codecs.paper.tiles import Topology
from topolink_trainer import loop

from .systems import Design

SHARES = (0.3, 0.25, 0.02, 0.05, 0.38)  # of the training time
_SNRS_DB = (0, 10, 14)  # least, likeliest and most
_FADED = 0.1  # of the pictures; each of their transmissions has a Rayleigh gain
_COPY_PMF = np.array([0.6, 0.2, 0.2])
_FEATURE_WEIGHT = 0.05  # of the features' squared error, beside the logarithm of the pixels'
_JUDGED = 8  # pictures of a batch that the judges go on learning from in the last stage
_SIMILAR_DB, _SIMILAR_SPREAD_DB = 32, 3  # Sim32's label is a half at this PSNR


@dataclass(frozen=True)
class Passage:
    """A batch, before and after the channel."""

    pixels: Tensor
    features: Tensor
    code: Tensor
    seen: Tensor
    seen_features: Tensor | None

    @property
    def errors(self) -> Tensor:
        return (self.seen - self.pixels).square().mean((1, 2, 3))


class Stages:
    def __init__(self, design: Design, networks: nn.ModuleDict, topology: Topology, weighted: bool) -> None:
        """`weighted` takes the logarithm of the MSE, with the errors at a high SNR counted for more."""
        self._design, self._topology, self._weighted = design, topology, weighted
        self._networks: Any = networks
        self._device = next(networks.parameters()).device
        self._encoder, self._decoder = (loop.in_fast_dtype(networks[name]) for name in ("encoder", "decoder"))

    def at(self, done: float) -> int:
        """The stage, from 1, at a share of the training time."""
        ends = np.cumsum(SHARES[: self._design.last_stage])
        return 1 + int(np.searchsorted(ends[:-1] / ends[-1], done, "right"))

    def loss(self, images: np.ndarray, stage: int, rng: np.random.Generator) -> Tensor:
        count, most = len(images), self._design.copies
        copies = 1 + rng.choice(most, count, p=_COPY_PMF) if stage >= 3 else np.ones(count, int)
        fades = np.where(rng.random((count, 1)) < _FADED, rng.exponential(size=(count, most)), 1)
        snr = 10 ** (rng.triangular(*_SNRS_DB, (count, 1)) / 10) * fades * (np.arange(most) < copies[:, None])
        self._choose_learners(stage)
        passage = self.send(images, snr, rng, with_features=stage > 1)
        if stage == 4:
            return self._judges_loss(passage, images, count)
        weights = self._tensor((1 + snr.sum(1)) ** 0.7)
        error = (passage.errors * weights).mean() if self._weighted else passage.errors.mean()
        loss = error.log() if self._weighted else error
        if stage > 1 and passage.seen_features is not None:
            weight = _FEATURE_WEIGHT * (1 if self._weighted else error.item())
            loss = loss + weight * functional.mse_loss(passage.seen_features, passage.features)
        return loss + self._judges_loss(passage, images, _JUDGED) if stage == 5 else loss

    def send(
        self, images: np.ndarray, snr: np.ndarray, rng: np.random.Generator, with_features: bool = True
    ) -> Passage:
        """The link's twin, without pilots. `snr` is (n, copies) and linear; 0 leaves a slot empty."""
        pixels, features = self._tensor(images) / 255, self._tensor(self._topology(images) * with_features)
        snr_db = self._tensor(10 * np.log10(snr[:, 0]))
        code = symbols.normalise(self._encoder(pixels, features, snr_db).float())
        slots = self._tensor(snr)[:, None, None, :, None]
        noise = self._tensor(rng.standard_normal((*code.shape[:3], snr.shape[1], code.shape[3]), np.float32))
        heard = symbols.shrink(code[:, :, :, None] + noise / (slots + 1e-12).sqrt(), slots)
        output = self._decoder(heard.flatten(3), snr_db)
        seen, seen_features = (output, None) if isinstance(output, Tensor) else output
        return Passage(
            pixels, features, code, seen.float(), None if seen_features is None else seen_features.float()
        )

    def _choose_learners(self, stage: int) -> None:
        for name in ("encoder", "decoder"):
            self._networks[name].requires_grad_(stage not in (3, 4))
        if stage == 3:
            self._networks["decoder"].mlp2.requires_grad_(True)

    def _judges_loss(self, passage: Passage, images: np.ndarray, count: int) -> Tensor:
        """The judges learn from the codec, and never change it."""
        assert passage.seen_features is not None
        networks, features = self._networks, passage.seen_features.detach()
        recovery, thumbnails = networks["tda-recovery"], self._tensor(tiles.thumbnails(images)) / 255
        with torch.no_grad():
            induced = recovery.tda_decoder(features[:count])
            seen = passage.seen[:count].clamp(0, 1)
            recoded = symbols.normalise(
                self._encoder(seen, features[:count], seen.new_zeros(len(seen))).float()
            )
            label = ((-10 * passage.errors[:count].log10() - _SIMILAR_DB) / _SIMILAR_SPREAD_DB).sigmoid()
        soft = networks["sim32-header"](passage.code[:count].detach()).tanh()
        header = soft + (soft.sign() - soft).detach()
        return (
            recovery.tda_decoder.loss(features, thumbnails)
            + recovery.decision.loss(thumbnails[:count], induced)
            + functional.binary_cross_entropy(networks["sim32"](header, recoded), label)
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._device)
