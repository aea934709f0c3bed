"""The decision network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_READING_RANGE_DB = 12


class Judge(nn.Module):
    """From evidence to the PSNR less the target, and the half-width of an interval around it.

    Some inputs are readings of that PSNR already. The answer is a weighted mean of those, plus an offset.
    """

    readings: Tensor
    deviations: Tensor

    def __init__(self, inputs: Sequence[str], width: int = 64) -> None:
        super().__init__()
        self.register_buffer("readings", torch.tensor([float(name.endswith("_db")) for name in inputs]))
        self.register_buffer("deviations", torch.ones(()))  # in a half-width; set by calibration
        self.body = nn.Sequential(
            nn.Linear(len(inputs), width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.head = nn.Linear(width, len(inputs) + 2)
        nn.init.zeros_(self.head.weight)

    def forward(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """(n, inputs) -> (n,) and (n,), in dB."""
        in_range = evidence.clamp(-_READING_RANGE_DB, _READING_RANGE_DB)
        output = self.head(self.body(in_range * (1 - self.readings * 2 / 3)))
        weights = (output[:, 2:] + 50 * (self.readings - 1)).softmax(1) * self.readings
        return (weights * in_range).sum(1) + output[:, 0], self.deviations * (output[:, 1].exp() + 0.03)
