"""The Swin image codec of WITT (Yang et al., 2023), at its published size for high-resolution images.

pixels -> (halve the grid, Swin blocks) x 4 -> SNR modulation -> code, and the same way back
"""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from .swin import swin_stage

_HEAD_WIDTH = 32
_GATES = 7


@dataclass(frozen=True)
class Preset:
    depths: tuple[int, ...] = (2, 2, 6, 2)
    widths: tuple[int, ...] = (128, 192, 256, 320)
    window: int = 8
    code_width: int = 96  # real numbers per token: ratio 1/16

    def stage(self, index: int) -> nn.Module:
        width = self.widths[index]
        return swin_stage(width, self.depths[index], width // _HEAD_WIDTH, self.window)


class Merge(nn.Sequential):
    """(n, 2 h, 2 w, fine) -> (n, h, w, coarse)."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__(nn.Linear(4 * fine, coarse), nn.LayerNorm(coarse))

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(functional.pixel_unshuffle(tokens.movedim(3, 1), 2).movedim(1, 3))


class Split(nn.Sequential):
    """(n, h, w, coarse) -> (n, 2 h, 2 w, fine)."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__(nn.LayerNorm(coarse), nn.Linear(coarse, 4 * fine))

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.pixel_shuffle(super().forward(tokens).movedim(3, 1), 2).movedim(1, 3)


class SnrModulation(nn.Module):
    """Scales each token's features by gates that depend on the SNR."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = width * 3 // 2
        self.layers = nn.ModuleList(
            nn.Linear(*sizes) for sizes in pairwise([width, *[hidden] * _GATES, width])
        )
        self.gates = nn.ModuleList(
            nn.Sequential(
                nn.Linear(1, hidden),
                nn.ReLU(),
                nn.Linear(hidden, hidden),
                nn.ReLU(),
                nn.Linear(hidden, hidden),
            )
            for _ in range(_GATES)
        )

    def forward(self, tokens: Tensor, snr_db: Tensor) -> Tensor:
        hidden = tokens
        for layer, gate in zip(self.layers, self.gates, strict=False):
            hidden = layer(hidden) * gate(snr_db).sigmoid()
        return tokens * self.layers[-1](hidden).sigmoid()


class SwinCodec(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        steps, width = list(enumerate(pairwise([3, *preset.widths]))), preset.widths[-1]
        self.down = nn.Sequential(
            *(part for at, sizes in steps for part in (Merge(*sizes), preset.stage(at)))
        )
        self.up = nn.Sequential(
            *(part for at, sizes in steps[::-1] for part in (preset.stage(at), Split(*sizes)))
        )
        self.before, self.after = SnrModulation(width), SnrModulation(width)
        self.code_head, self.widen = nn.Linear(width, preset.code_width), nn.Linear(preset.code_width, width)

    def encode(self, pixels: Tensor, snr_db: Tensor) -> Tensor:
        """(n, H, W, 3) and (1,) -> (n, H / 16, W / 16, code width)."""
        return self.code_head(self.before(self.down(pixels), snr_db))

    def decode(self, code: Tensor, snr_db: Tensor) -> Tensor:
        return self.up(self.after(self.widen(code), snr_db))
