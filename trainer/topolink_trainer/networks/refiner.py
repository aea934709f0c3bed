"""The default codec's predictor, encoder and decoder networks, which differ only in size."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from topolink.codecs.default.transform import COEFFICIENTS, DC

from .swin import swin_stage

_STRIDE = 4  # pixels to a cell, and cells to a token
_CELL = 3 * _STRIDE**2


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.second(functional.relu(self.first(cells)))


class Refiner(nn.Module):
    """Proposes a correction to a linear code. Untrained, it proposes none.

    pictures -> high-pass -> convolutions at stride 4 -----------------+-> convolutions -> pixels
                                   '-> Swin blocks at stride 16 ------'
    value, spread, trust --------------^                  '-> a gain for each value -> coefficients
    """

    is_ac: Tensor

    def __init__(
        self, pictures: int, width: int, before: int, after: int, token_width: int, curved: bool = True
    ) -> None:
        """Unless it is `curved`, as in model formats 1 and 2, a value's gain ignores the value's size."""
        super().__init__()
        self.pictures = pictures
        self.stem = nn.Conv2d(pictures * (_CELL + 3), width, 3, padding=1)
        self.before = nn.Sequential(*(Residual(width) for _ in range(before)))
        self.merge = nn.Linear(width * _STRIDE**2, token_width)
        self.state = nn.ModuleList(nn.Linear(COEFFICIENTS, token_width, bias=False) for _ in range(3))
        self.swin = swin_stage(token_width, depth=2, heads=token_width // 32, window=4, expansion=3)
        self.norm = nn.LayerNorm(token_width)
        self.split = nn.Linear(token_width, width * _STRIDE**2)
        self.after = nn.Sequential(*(Residual(width) for _ in range(after)))
        self.pixel_head = nn.Conv2d(width, _CELL, 3, padding=1, bias=False)
        self.gain_head = nn.Linear(token_width, COEFFICIENTS)
        self.curve_head = nn.Linear(token_width, COEFFICIENTS) if curved else None
        for name, parameter in self.named_parameters():
            if "head" in name:
                nn.init.zeros_(parameter)
        self.register_buffer("is_ac", torch.ones(COEFFICIENTS), persistent=False)
        self.is_ac[DC] = 0  # the DC plane has its own transform, so its values do not belong to a token

    @classmethod
    def sized_for(cls, weights: Mapping[str, Tensor]) -> "Refiner":
        width, inputs, _, _ = weights["stem.weight"].shape
        before, after = (
            sum(key.startswith(part) and key.endswith("first.bias") for key in weights)
            for part in ("before", "after")
        )
        return cls(
            inputs // (_CELL + 3),
            width,
            before,
            after,
            len(weights["norm.bias"]),
            "curve_head.bias" in weights,
        )

    def forward(
        self, pictures: Tensor, value: Tensor, spread: Tensor, trust: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(n, 3 k, 16 h, 16 w) and three of (n, h, w, 768) -> (n, 3, 16 h, 16 w) and (n, h, w, 768)."""
        count, rows, columns, _ = value.shape
        cells = self.stem(_high_pass(pictures))
        cells = self.before(cells * (cells.square().mean(1, keepdim=True) + 1).rsqrt())

        value = value * self.is_ac
        size = value.abs().clamp(max=4)
        blocks = cells.permute(0, 2, 3, 1).reshape(count, rows, _STRIDE, columns, -1).transpose(2, 3)
        tokens = self.merge(blocks.flatten(3))
        for layer, state in zip(self.state, (size, spread.clamp(max=4), trust), strict=True):
            tokens = tokens + layer(state * self.is_ac)
        tokens = self.norm(self.swin(tokens))

        blocks = self.split(tokens).unflatten(3, (_STRIDE, -1)).transpose(2, 3)
        context = blocks.reshape(count, rows * _STRIDE, columns * _STRIDE, -1).permute(0, 3, 1, 2)
        pixels = functional.pixel_shuffle(self.pixel_head(self.after(cells + context / 4)), _STRIDE)
        gain = self.gain_head(tokens)
        if self.curve_head:
            gain = gain + self.curve_head(tokens) * size
        return pixels.float() / 4, gain * value / 4


def _high_pass(pictures: Tensor) -> Tensor:
    """Cells of fine detail, with one octave of coarser detail beside them."""
    coarse = functional.avg_pool2d(pictures, _STRIDE)
    fine = pictures - functional.interpolate(coarse, scale_factor=_STRIDE, mode="bilinear")
    middle = coarse - functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
    cells = torch.cat([functional.pixel_unshuffle(fine, _STRIDE), middle], 1)
    return cells.contiguous(memory_format=torch.channels_last) / 2
