"""LPIPS (Zhang et al., 2018) on VGG16, version 0.1, by its authors' package. Lower is better."""

import warnings
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import torch

from topolink_trainer.networks.vgg import vgg16_features

_LEAST_SIDE = 16  # VGG16 halves a picture four times
_STRIP_PIXELS = 1 << 20  # a larger picture is scored in strips, since each pixel takes 2 kB


def untrained() -> torch.nn.Module:
    """It takes as long as the trained one, and needs no download."""
    import lpips

    with warnings.catch_warnings(action="ignore"):  # it builds VGG16 with torchvision's older arguments
        metric = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
    return metric.eval().to(memory_format=torch.channels_last)


@cache
def network() -> torch.nn.Module:
    metric: Any = untrained()
    # The package's own linear weights are in a format that its loader no longer opens.
    with (files("lpips") / "weights/v0.1/vgg.pth").open("rb") as file:
        metric.load_state_dict(torch.load(file, "cpu", weights_only=False), strict=False)
    weights = vgg16_features()
    metric.net.load_state_dict({name: weights[name.partition(".")[2]] for name in metric.net.state_dict()})
    return metric


def measure(original: np.ndarray, received: np.ndarray, metric: torch.nn.Module | None = None) -> float:
    """Of two (H, W, 3) uint8 pictures."""
    growth = [(0, max(0, _LEAST_SIDE - side)) for side in original.shape[:2]]
    pair = np.pad(np.stack([original, received]), [(0, 0), *growth, (0, 0)], "symmetric")
    strips = np.array_split(pair, -(-pair[0, ..., 0].size // _STRIP_PIXELS), axis=1)
    with torch.inference_mode():
        tensors = (torch.from_numpy(strip).permute(0, 3, 1, 2)[:, None] / 127.5 - 1 for strip in strips)
        return float(np.mean([(metric or network())(*each).item() for each in tensors]))
