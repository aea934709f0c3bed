"""MS-SSIM (Wang, Simoncelli and Bovik, 2003) on 8-bit RGB, by pytorch-msssim."""

import numpy as np
import torch
from pytorch_msssim import ms_ssim

_WEIGHTS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])


def measure(original: np.ndarray, received: np.ndarray) -> tuple[float, str]:
    """The MS-SSIM, and the setting that the image had room for."""
    scales, window = (5, 11) if min(original.shape[:2]) > 160 else (4, 3)
    pair = np.stack([original, received])
    while min(pair.shape[1:3]) <= 32:  # the library's least; mirroring keeps every pixel's weight equal
        growth = [(0, side * (side <= 32)) for side in pair.shape[1:3]]
        pair = np.pad(pair, [(0, 0), *growth, (0, 0)], "symmetric")
    first, second = torch.from_numpy(pair).permute(0, 3, 1, 2).float()[:, None]
    weights = (_WEIGHTS[:scales] / _WEIGHTS[:scales].sum()).tolist()
    value = ms_ssim(first, second, win_size=window, weights=weights)
    return float(value), f"{scales} scales, {window}x{window} window"
