"""PSNR on 8-bit RGB."""

import math

import numpy as np

EXACT_DB = 100.0  # stands for infinity, which JSON and means cannot hold
ROUNDING_MSE = 1 / 12  # of rounding to whole levels


def psnr_of(mse: float) -> float:
    return min(10 * math.log10(255**2 / mse), EXACT_DB) if mse > 0 else EXACT_DB


def mse_of(psnr_db: float) -> float:
    return 255**2 / 10 ** (psnr_db / 10)


def mse(original: np.ndarray, received: np.ndarray) -> float:
    error = np.subtract(original, received, dtype=np.int16).ravel()
    return float(np.einsum("i,i->", error, error, dtype=np.int64) / error.size)


def psnr_db(original: np.ndarray, received: np.ndarray) -> float:
    return psnr_of(mse(original, received))
