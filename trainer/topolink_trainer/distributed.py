"""Data-parallel training over the processes that `torchrun` starts, or in one process without it."""

import gc
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, distributed, nn


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main() -> bool:
    """Only the main process writes files and prints."""
    return rank() == 0


class _Loss(nn.Module):
    def __init__(self, network: nn.Module, loss_of: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self._loss_of = network, loss_of

    def forward(self, *arguments: Any) -> Tensor:
        return self._loss_of(*arguments)


@contextmanager
def sharing(network: nn.Module, loss_of: Callable[..., Tensor]) -> Iterator[Callable[..., Tensor]]:
    """`loss_of`, such that its backward pass averages the network's gradients over all processes."""
    if size() == 1:
        yield loss_of
        return
    distributed.init_process_group()
    shared = nn.parallel.DistributedDataParallel(_Loss(network, loss_of), find_unused_parameters=True)
    yield weakref.proxy(shared)
    # If the wrapper outlived the group, it would join the group's threads while they wait for the GIL.
    distributed.barrier()
    del shared
    gc.collect()
    distributed.destroy_process_group()


def slowest(seconds: float, device: torch.device) -> float:
    """One clock for all, so that all change stage and stop at the same step."""
    if size() == 1:
        return seconds
    clock = torch.tensor(seconds, device=device)
    distributed.all_reduce(clock, distributed.ReduceOp.MAX)
    return clock.item()
