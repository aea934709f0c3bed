"""The default codec's predictor, encoder and decoder networks, which differ only in size."""

from collections.abc import Mapping
from typing import cast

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
    no_bias: Tensor

    def __init__(
        self, pictures: int, width: int, before: int, after: int, token_width: int, curved: bool = True
    ) -> None:
        """Unless it is `curved`, as in model formats 1 and 2, a value's gain ignores the value's size."""
        super().__init__()
        self.pictures = pictures
        self.high_pass = HighPass(3 * pictures)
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
        self.register_buffer("no_bias", torch.zeros(_CELL), persistent=False)  # the quantiser wants one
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
        # Constants are folded into weights, and layouts kept, so that the exported graph has few passes.
        fine, middle = self.high_pass(pictures)
        stem, split = self.stem.weight / 2, self.pictures * _CELL
        cells = functional.conv2d(fine, stem[:, :split], self.stem.bias, padding=1)
        cells = (cells + functional.conv2d(middle, stem[:, split:], padding=1)).permute(0, 2, 3, 1)
        cells = functional.rms_norm(cells, cells.shape[3:], eps=1).permute(0, 3, 1, 2)
        cells = self.before(cells).permute(0, 2, 3, 1)

        size = value.abs().clamp(max=4)
        tokens = self.merge(cells.reshape(count, rows, _STRIDE, columns, -1).transpose(2, 3).flatten(3))
        for layer, state in zip(self.state, (size, spread.clamp(max=4), trust), strict=True):
            tokens = tokens + functional.linear(state, cast(Tensor, layer.weight) * self.is_ac)
        tokens = self.norm(self.swin(tokens))

        context = _scaled(self.split, tokens, 1 / 4).unflatten(3, (_STRIDE, -1)).transpose(2, 3)
        cells = self.after((cells + context.reshape(cells.shape)).permute(0, 3, 1, 2))
        pixels = functional.conv2d(cells, self.pixel_head.weight / 4, self.no_bias, padding=1)
        gain = _scaled(self.gain_head, tokens, self.is_ac / 4)
        if self.curve_head:
            gain = gain + _scaled(self.curve_head, tokens, self.is_ac / 4) * size
        return functional.pixel_shuffle(pixels, _STRIDE).float(), gain * value


class HighPass(nn.Module):
    """Cells of fine detail, and one octave of coarser detail. Its filters are fixed."""

    unshuffle: Tensor
    mean: Tensor
    enlarge: Tensor

    def __init__(self, planes: int) -> None:
        super().__init__()
        impulses = torch.eye(planes * 9).view(-1, planes, 3, 3)
        enlarged = functional.interpolate(impulses, scale_factor=_STRIDE, mode="bilinear")
        filters = {
            "unshuffle": torch.eye(planes * _STRIDE**2).view(-1, planes, _STRIDE, _STRIDE),
            "mean": torch.eye(planes)[..., None, None].repeat(1, 1, _STRIDE, _STRIDE) / _STRIDE**2,
            "enlarge": enlarged[..., _STRIDE:-_STRIDE, _STRIDE:-_STRIDE]
            .flatten(1)
            .T.reshape(-1, planes, 3, 3),
        }
        for name, weight in filters.items():
            self.register_buffer(name, weight, persistent=False)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(pictures.device.type, enabled=False):  # these are small differences
            coarse = functional.conv2d(pictures, self.mean, stride=_STRIDE)
            smooth = functional.conv2d(functional.pad(coarse, [1] * 4, "replicate"), -self.enlarge)
            fine = functional.conv2d(pictures, self.unshuffle, stride=_STRIDE) + smooth
        middle = coarse - functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
        return fine, middle


def _scaled(layer: nn.Linear, tokens: Tensor, scale: Tensor | float) -> Tensor:
    """The layer's outputs, each times its `scale`."""
    return functional.linear(tokens, (layer.weight.T * scale).T, layer.bias * scale)
