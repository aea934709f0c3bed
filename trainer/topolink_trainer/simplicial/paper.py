"""The simplicial autoencoder of Zhao, Bennis, Debbah and da Costa (2022), and its two baselines.

values -> simplicial convolutions -> V -> noise, damage -> L' = V W V^T -> simplicial convolutions -> values

Each order has a network of its own. The layer is that of Ebli, Defferrard and Spreemann (2020).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import eigsh
from torch import Tensor, nn
from torch.nn import functional

from topolink.radio.channel.damage import Damage
from topolink.settings import Weather
from topolink.sources.complexes.cochains import Complex
from topolink.sources.complexes.skeleton import ORDERS

METHODS = ("sae", "scn", "lae")
_HIDDEN, _HOPS = 30, 4
_LOG_MEAN, _LOG_SPREAD, _NEAR_ZERO = 1.7, 0.75, 0.5  # of values in walks among papers cited 1 to 10 times
_HIDDEN_SHARE = 0.2  # of received rows, zeroed in training so that the decoder learns to fill gaps

Operator = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Cochain:
    """One order of a complex, as the networks take it."""

    values: Tensor  # (n, 1) standardised logarithms
    laplacian: sparse.csr_array
    normalised: sparse.csr_array  # by its largest eigenvalue
    span: slice


def cochains_of(sent: Complex) -> list[Cochain]:
    """The orders that have any simplex."""
    cochains = []
    for order in ORDERS[: np.count_nonzero(sent.skeleton.counts)]:
        laplacian = sent.skeleton.laplacian(order).astype(np.float32)
        size, largest = laplacian.shape[0], float(abs(laplacian).sum(1).max())
        if size > 2 and largest:
            start = np.random.default_rng(0).random(size, np.float32)
            largest = float(eigsh(laplacian, 1, tol=1e-3, v0=start, return_eigenvectors=False)[0])
        logs = (np.log(np.maximum(sent.cochain(order), _NEAR_ZERO)) - _LOG_MEAN) / _LOG_SPREAD
        values = torch.tensor(logs[:, None], dtype=torch.float32)
        cochains.append(
            Cochain(values, laplacian, laplacian * np.float32(1 / max(largest, 1)), sent.skeleton.span(order))
        )
    return cochains


class _SymmetricProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: sparse.csr_array, columns: Tensor) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ columns.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.matrix @ gradients[0].numpy())


def _times(matrix: sparse.csr_array) -> Operator:
    return lambda columns: _SymmetricProduct.apply(matrix, columns)


class Convolutions(nn.Module):
    """Layers act(sum of T_i(L) H W_i + b), with Chebyshev terms T_i. With no hops they are dense layers."""

    def __init__(self, widths: list[int], hops: int) -> None:
        super().__init__()
        self._hops = hops
        self.layers = nn.ModuleList()
        for before, after in pairwise(widths):
            self.layers.append(layer := nn.Linear((hops + 1) * before, after))
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, state: Tensor, laplacian: Operator) -> Tensor:
        for index, layer in enumerate(self.layers):
            terms = [functional.leaky_relu(state, 0.01) if index else state]
            for hop in range(self._hops):
                step = laplacian(terms[-1])
                terms.append(2 * step - terms[-2] if hop else step)
            state = layer(torch.cat(terms, 1))
        return state


class Autoencoder(nn.Module):
    """For one order. `sae` decodes with the Laplacian that it rebuilds, `scn` with the true one."""

    def __init__(self, method: str, embedding: int) -> None:
        super().__init__()
        hidden, hops = ([_HIDDEN], 0) if method == "lae" else ([_HIDDEN] * 2, _HOPS)
        self.encoder = Convolutions([1, *hidden, embedding], hops)
        self.decoder = Convolutions([embedding, *hidden, 1], hops)
        self.bilinear = (
            nn.Parameter(nn.init.xavier_uniform_(torch.empty(embedding, embedding)))
            if method == "sae"
            else None
        )

    @property
    def form(self) -> Tensor | None:
        """W, which is symmetric."""
        return None if self.bilinear is None else (self.bilinear + self.bilinear.T) / 2

    def encode(self, cochain: Cochain) -> Tensor:
        rows = self.encoder(cochain.values, _times(cochain.normalised))
        return rows * (rows.square().mean() + 1e-12).rsqrt()

    def decode(self, rows: Tensor, cochain: Cochain) -> Tensor:
        if (form := self.form) is None:
            return self.decoder(rows, _times(cochain.normalised))
        largest = torch.linalg.eigvals((form @ rows.T @ rows).detach()).abs().max().clamp(min=1)
        left = rows @ form / largest
        return self.decoder(rows, lambda state: left @ (rows.T @ state))

    def structure_loss(self, rows: Tensor, laplacian: sparse.csr_array) -> Tensor | float:
        """The mean of (V W V^T - L)^2, from traces, so that neither is ever dense."""
        if (form := self.form) is None:
            return 0.0
        mixed = form @ rows.T @ rows
        overlap = ((rows @ form) * _times(laplacian)(rows)).sum()
        return ((mixed * mixed.T).sum() - 2 * overlap + float(np.square(laplacian.data).sum())) / len(
            rows
        ) ** 2


def through_channel(
    rows: Tensor, snr_db: float, damage: Damage, span: slice, rng: np.random.Generator
) -> Tensor:
    """Each real number is half a complex symbol, so its noise has variance 1 / SNR as a symbol's has."""
    junk, noise = torch.from_numpy(rng.standard_normal((2, *rows.shape), np.float32))
    missing, distorted = (torch.from_numpy(mask[span, None]) for mask in (damage.missing, damage.distorted))
    return (junk.where(distorted, rows) + noise * 10 ** (-snr_db / 20)) * ~missing


@dataclass(frozen=True)
class Outcome:
    loss: Tensor
    values: np.ndarray  # (simplices,) rounded to whole numbers
    factors: list[tuple[Tensor, Tensor]]  # of the SAE: V and W for each order


class PaperLink(nn.Module):
    def __init__(self, method: str, embedding: int) -> None:
        super().__init__()
        self.orders = nn.ModuleList(Autoencoder(method, embedding) for _ in ORDERS)

    def forward(
        self, cochains: list[Cochain], weather: Weather, damage: Damage, rng: np.random.Generator
    ) -> Outcome:
        """The loss is over the received simplices only."""
        loss, estimates, factors = torch.zeros(()), [], []
        network: Any
        for network, cochain in zip(self.orders, cochains, strict=False):
            rows = through_channel(network.encode(cochain), weather.snr_db, damage, cochain.span, rng)
            shown = rng.random((len(rows), 1)) >= _HIDDEN_SHARE * self.training
            estimate = network.decode(rows * torch.from_numpy(shown), cochain)
            if len(received := np.flatnonzero(~damage.any[cochain.span])) and self.training:
                loss = loss + functional.mse_loss(estimate[received], cochain.values[received])
                if network.form is not None:
                    loss = loss + network.structure_loss(
                        rows[received], cochain.laplacian[received][:, received]
                    )
            estimates.append(estimate.detach()[:, 0])
            factors += [] if network.form is None else [(rows.detach(), network.form.detach())]
        logs = torch.cat(estimates).double().numpy() * _LOG_SPREAD + _LOG_MEAN
        return Outcome(loss, np.exp(logs.clip(max=50)).round(), factors)
