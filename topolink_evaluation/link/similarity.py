"""MS-SSIM (Wang, Simoncelli and Bovik, 2003) on 8-bit RGB, by pytorch-msssim."""

import numpy as np
import torch
from pytorch_msssim import ms_ssim

_WEIGHTS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])


def measure(originals: np.ndarray, received: np.ndarray) -> tuple[list[float], str]:
    """The MS-SSIM of each of (n, H, W, 3) images, and the setting that they had room for."""
    scales, window = (5, 11) if min(originals.shape[1:3]) > 160 else (4, 3)
    pair = np.stack([originals, received])
    while min(pair.shape[2:4]) <= 32:  # the library's least; mirroring keeps every pixel's weight equal
        growth = [(0, side * (side <= 32)) for side in pair.shape[2:4]]
        pair = np.pad(pair, [(0, 0), (0, 0), *growth, (0, 0)], "symmetric")
    first, second = torch.from_numpy(pair).permute(0, 1, 4, 2, 3).float()
    weights = (_WEIGHTS[:scales] / _WEIGHTS[:scales].sum()).tolist()
    values = ms_ssim(first, second, size_average=False, win_size=window, weights=weights)
    return values.tolist(), f"{scales} scales, {window}x{window} window"
