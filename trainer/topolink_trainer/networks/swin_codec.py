"""The two Swin towers of WITT (Yang et al., 2023), which SC-TDA-HARQ shares.

pixels -> (halve the grid, Swin blocks) for each stage -> tokens, and the same way back
"""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from topolink.codecs.paper import symbols

from .swin import SwinBlock, swin_stage

_HEAD_WIDTH = 32
_PIXEL_GAIN = 4  # brings pixels of 0 to 1 to a deviation of about 1


@dataclass(frozen=True)
class Preset:
    depths: tuple[int, ...]
    widths: tuple[int, ...]
    window: int
    code_width: int  # C: real numbers for each token
    crop: int  # the side of a training picture
    tile: tuple[int, int]  # a tile's side is a multiple of the first, and at most the second

    @property
    def stride(self) -> int:
        return 2 ** len(self.depths)

    @property
    def ratio(self) -> float:
        return symbols.ratio(self.code_width, self.stride)

    def stage(self, index: int) -> nn.Module:
        width = self.widths[index]
        return swin_stage(width, self.depths[index], width // _HEAD_WIDTH, self.window)


PRESETS = {
    "cifar": Preset((2, 4), (128, 256), window=2, code_width=32, crop=32, tile=(32, 32)),
    "high-resolution": Preset((2, 2, 6, 2), (128, 192, 256, 320), 8, 96, crop=256, tile=(16, 768)),
    "small": Preset((2, 2), (32, 64), window=2, code_width=32, crop=32, tile=(32, 32)),  # not the paper's
}


class Merge(nn.Sequential):
    """(n, 2 h, 2 w, fine) -> (n, h, w, coarse)."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__(nn.Linear(4 * fine, coarse), nn.LayerNorm(coarse))

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(functional.pixel_unshuffle(tokens.movedim(3, 1), 2).movedim(1, 3))


class Split(nn.Module):
    """(n, h, w, coarse) -> (n, 2 h, 2 w, fine)."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.norm, self.spread = nn.LayerNorm(coarse), nn.Linear(coarse, 4 * fine)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.spread(self.norm(tokens)).movedim(3, 1), 2).movedim(1, 3)


class Down(nn.Sequential):
    """(n, H, W, 3) from 0 to 1 -> (n, H / stride, W / stride, the last width)."""

    def __init__(self, preset: Preset) -> None:
        steps = enumerate(pairwise([3, *preset.widths]))
        super().__init__(*(part for at, sizes in steps for part in (Merge(*sizes), preset.stage(at))))
        _start_linear(self)
        nn.init.normal_(self.get_parameter("0.0.bias"))  # so that the first norm keeps a patch's contrast

    def forward(self, pixels: Tensor) -> Tensor:
        return super().forward(_PIXEL_GAIN * (pixels - 0.5))


class Up(nn.Module):
    """The way back from `Down`."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        steps = list(enumerate(pairwise([3, *preset.widths])))[::-1]
        *body, self.head = (part for at, sizes in steps for part in (preset.stage(at), Split(*sizes)))
        self.body = nn.Sequential(*body)
        _start_linear(self)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.body(tokens)) / _PIXEL_GAIN + 0.5


def _start_linear(tower: nn.Module) -> None:
    """Blocks start as the identity, with heads that look in different directions: it shortens training."""
    for block in tower.modules():
        if isinstance(block, SwinBlock):
            nn.init.normal_(block.position_bias, std=2)
            for parameter in (*block.projection.parameters(), *block.reduce.parameters()):
                nn.init.zeros_(parameter)
