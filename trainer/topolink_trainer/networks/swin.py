"""Swin Transformer blocks (Liu et al., 2021) for token grids of any size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_MASKED = -1e4


class SwinBlock(nn.Module):
    """Attention inside windows, then an MLP.

    A shifted block pads the grid where Swin rolls it, so one mask covers both the shift and ragged edges.
    """

    offsets: Tensor

    def __init__(self, width: int, heads: int, window: int, shifted: bool, expansion: int = 4) -> None:
        super().__init__()
        self.heads, self.window, self.shift = heads, window, window // 2 * shifted
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value, self.projection = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.reduce = nn.Linear(width, expansion * width), nn.Linear(expansion * width, width)
        self.position_bias = nn.Parameter(torch.zeros(heads, (2 * window - 1) ** 2))
        place = (torch.arange(window)[:, None] * (2 * window - 1) + torch.arange(window)).flatten()
        self.register_buffer("offsets", place[:, None] - place + place[-1], persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """(n, h, w, width) -> the same."""
        tokens = tokens + self.projection(self._attend(self.query_key_value(self.attention_norm(tokens))))
        return tokens + self.reduce(functional.relu(self.expand(self.mlp_norm(tokens))))

    def _attend(self, packed: Tensor) -> Tensor:
        count, height, width, channels = packed.shape
        size, shift, depth = self.window, self.shift, channels // 3 // self.heads
        rows, columns = (height + shift + size - 1) // size, (width + shift + size - 1) // size
        padding = (0, 0, shift, columns * size - width - shift, shift, rows * size - height - shift)

        def windows(grid: Tensor) -> Tensor:
            padded = functional.pad(grid, padding).reshape(count, rows, size, columns, size, grid.shape[-1])
            return padded.transpose(2, 3).reshape(-1, size * size, grid.shape[-1])

        outside = (
            1 - windows(torch.ones_like(packed[..., :1])).transpose(1, 2)[:, None]
        )  # (windows, 1, 1, keys)
        query, key, value = windows(packed).unflatten(2, (3, self.heads, depth)).permute(2, 0, 3, 1, 4)
        scores = (
            query @ key.transpose(2, 3) * depth**-0.5
            + self.position_bias[:, self.offsets]
            + _MASKED * outside
        )
        mixed = (scores.softmax(-1) @ value).transpose(1, 2)  # (windows, tokens, heads, depth)
        mixed = mixed.reshape(count, rows, columns, size, size, channels // 3).transpose(2, 3)
        mixed = mixed.reshape(count, rows * size, columns * size, channels // 3)
        return functional.pad(mixed, [-amount for amount in padding])


def swin_stage(width: int, depth: int, heads: int, window: int, expansion: int = 4) -> nn.Sequential:
    """Blocks that alternate between plain and shifted windows."""
    return nn.Sequential(
        *(SwinBlock(width, heads, window, index % 2 == 1, expansion) for index in range(depth))
    )
