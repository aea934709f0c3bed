"""The codec of SC-TDA-HARQ. Equation numbers are the paper's.

pixels -> Swin (1) -+-> MLP1 (9) -> code
TDA features (8) ---'

buffer of up to three copies -> MLP2 (10) -+-> MLP3 (5) -> Swin (6) -> pixels
                                           '-> TDA features
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from topolink_trainer.networks.swin_codec import Down, Preset, Up


class Mlp(nn.Module):
    """One hidden layer, beside a linear shortcut. It acts on each token alone."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.shortcut_head = nn.Linear(inputs, outputs)
        self.expand, self.reduce = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs, bias=False)
        nn.init.zeros_(self.reduce.weight)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.shortcut_head(tokens) + self.reduce(functional.relu(self.expand(tokens)))


class Encoder(nn.Module):
    def __init__(self, preset: Preset, features: int) -> None:
        super().__init__()
        width, self.features = preset.widths[-1], features
        self.swin, self.mlp1 = Down(preset), Mlp(width + features, width, preset.code_width)
        nn.init.zeros_(self.mlp1.shortcut_head.weight[:, width:])  # so the features join without a shock
        nn.init.zeros_(self.mlp1.expand.weight[:, width:])

    def forward(self, pixels: Tensor, features: Tensor, snr_db: Tensor) -> Tensor:
        tokens = self.swin(pixels)
        if self.features:
            tokens = torch.cat([tokens, features[:, None, None].expand(*tokens.shape[:3], -1)], 3)
        return self.mlp1(tokens)


class Decoder(nn.Module):
    def __init__(self, preset: Preset, features: int, copies: int) -> None:
        super().__init__()
        width, code_width = preset.widths[-1], preset.code_width
        self.width, self.features, self.copies = width, features, copies
        self.mlp2 = Mlp(code_width + copies * (code_width + 1), width, width + features)
        self.mlp3, self.swin = Mlp(width, width, width), Up(preset)
        for layer in (self.mlp2.shortcut_head, self.mlp2.expand):
            nn.init.zeros_(layer.weight[:, code_width:])

    def forward(self, buffer: Tensor, snr_db: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        tokens = self.mlp2(_centred(buffer.unflatten(3, (self.copies, -1))))
        pixels = self.swin(self.mlp3(tokens[..., : self.width]))
        return (pixels, tokens[..., self.width :].mean((1, 2))) if self.features else pixels


def _centred(slots: Tensor) -> Tensor:
    """The whole buffer, as the mean of its filled slots, each less that mean, and their flags."""
    filled = slots.abs().amax(4, keepdim=True).sign()  # (n, h, w, copies, 1)
    mean = slots.sum(3, keepdim=True) / filled.sum(3, keepdim=True).clamp(min=1)
    return torch.cat([mean.flatten(3), (filled * (slots - mean)).flatten(3), filled.flatten(3)], 3)
