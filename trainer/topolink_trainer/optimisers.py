"""Muon (Jordan et al., 2024) for hidden matrices and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """Unlike PyTorch's own, it takes convolutions, batches like shapes, and works without bfloat16."""

    def __init__(self, parameters: Iterable[Tensor], dtype: torch.dtype, weight_decay: float = 0.03) -> None:
        super().__init__([{"params": parameters}], {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
                update = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.05), 0.95)
                by_shape[parameter.shape].append((parameter, update.flatten(1).to(self._dtype)))
        for pairs in by_shape.values():
            parameters, updates = zip(*pairs, strict=True)
            size = 0.2 * max(updates[0].shape) ** 0.5  # an update as large as AdamW's
            for parameter, update in zip(parameters, _orthogonalise(torch.stack(updates)), strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.add_(update.reshape(parameter.shape), alpha=-group["lr"] * size)


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps push every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(
            gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445
        )
    return matrices


def build_optimisers(network: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """Layers with "head" in their name are outputs, and go to AdamW."""
    hidden = {
        layer.weight: None
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d) and "head" not in name
    }
    rest = [parameter for parameter in network.parameters() if parameter not in hidden]
    return [
        Muon(list(hidden), dtype),
        torch.optim.AdamW([{"params": rest}], betas=(0.9, 0.98), weight_decay=0.01, foreach=True),
    ]
