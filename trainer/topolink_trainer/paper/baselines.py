"""WITT (Yang et al., 2023) and DeepJSCC (Bourtsoulatze, Kurka and Gündüz, 2019)."""

from itertools import pairwise

from torch import Tensor, nn

from topolink_trainer.networks.swin_codec import Down, Preset, Up

_GATES = 7
_FILTERS, _KERNEL, _PLAIN_LAYERS = 32, 5, 2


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
            hidden = layer(hidden) * gate(snr_db[:, None, None, None]).sigmoid()
        return tokens * self.layers[-1](hidden).sigmoid()


class WittEncoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.swin, self.modulation = Down(preset), SnrModulation(preset.widths[-1])
        self.head = nn.Linear(preset.widths[-1], preset.code_width)

    def forward(self, pixels: Tensor, features: Tensor, snr_db: Tensor) -> Tensor:
        return self.head(self.modulation(self.swin(pixels), snr_db))


class WittDecoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.widen = nn.Linear(preset.code_width, preset.widths[-1])
        self.modulation, self.swin = SnrModulation(preset.widths[-1]), Up(preset)

    def forward(self, buffer: Tensor, snr_db: Tensor) -> Tensor:
        return self.swin(self.modulation(self.widen(buffer), snr_db))


def _convolutions(preset: Preset) -> list[tuple[int, int, int]]:
    """The encoder's layers: channels in, channels out and stride."""
    halvings = len(preset.depths)
    widths = [3, _FILTERS // 2, *[_FILTERS] * (halvings - 1 + _PLAIN_LAYERS), preset.code_width]
    return [(*sizes, 1 + (at < halvings)) for at, sizes in enumerate(pairwise(widths))]


def _with_prelus(layers: list[nn.Module]) -> nn.Sequential:
    return nn.Sequential(*(part for layer in layers[:-1] for part in (layer, nn.PReLU())), layers[-1])


class DeepJsccEncoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.layers = _with_prelus(
            [nn.Conv2d(fine, coarse, _KERNEL, step, 2) for fine, coarse, step in _convolutions(preset)]
        )

    def forward(self, pixels: Tensor, features: Tensor, snr_db: Tensor) -> Tensor:
        return self.layers(pixels.movedim(3, 1) - 0.5).movedim(1, 3)


class DeepJsccDecoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.layers = _with_prelus(
            [
                nn.ConvTranspose2d(coarse, fine, _KERNEL, step, 2, output_padding=step - 1)
                for fine, coarse, step in _convolutions(preset)[::-1]
            ]
        )

    def forward(self, buffer: Tensor, snr_db: Tensor) -> Tensor:
        return self.layers(buffer.movedim(3, 1)).sigmoid().movedim(1, 3)


def witt(preset: Preset) -> tuple[nn.Module, nn.Module]:
    return WittEncoder(preset), WittDecoder(preset)


def deep_jscc(preset: Preset) -> tuple[nn.Module, nn.Module]:
    return DeepJsccEncoder(preset), DeepJsccDecoder(preset)
