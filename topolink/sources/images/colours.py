"""Converting a picture to sRGB, by its ICC profile or by the code points (ITU-T H.273) of HEIF and AVIF."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageCms, ImageFilter

_WHITE = (0.3127, 0.3290)  # D65
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_WIDE_GAMUTS = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_PQ, _HLG = 16, 18
_WHITE_NITS, _PEAK_NITS = 203, 1000  # ITU-R BT.2408
_GRID = 52  # a point at every fifth value


def by_profile(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:  # viewers ignore a profile that is damaged or does not fit the pixels
        return image


def by_code_points(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """HDR highlights roll off towards white. Code points that are close to sRGB change nothing."""
    if primaries not in _WIDE_GAMUTS and transfer not in (_PQ, _HLG):
        return image
    return image.convert("RGB").filter(_table(primaries, transfer))


@cache
def _table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT:
    signal = np.indices((_GRID,) * 3).T.reshape(-1, 3) / (_GRID - 1)  # red changes fastest
    to_xyz = _to_xyz(_WIDE_GAMUTS.get(primaries, _SRGB))
    if transfer in (_PQ, _HLG):
        light = _pq_nits(signal) if transfer == _PQ else _hlg_nits(signal, to_xyz[1])
        light = _rolled_off(light / _WHITE_NITS, to_xyz[1])
    else:
        light = np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    light = light @ np.linalg.solve(_to_xyz(_SRGB), to_xyz).T  # Pillow clips after it has interpolated
    srgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * abs(light) ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_GRID, srgb.astype(np.float32))


def _to_xyz(gamut: tuple[tuple[float, float], ...]) -> np.ndarray:
    x, y = np.array([*gamut, _WHITE]).T
    columns = np.array([x, y, 1 - x - y]) / y
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (32 / 2523)
    return 1e4 * ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg_nits(signal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.559911) / 0.178833) + 0.284669) / 12)
    return _PEAK_NITS * scene * (scene @ weights)[:, None] ** 0.2


def _rolled_off(light: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Reinhard's curve on the luminance, which keeps the hue and takes the peak to 1."""
    luminance = (light @ weights)[:, None]
    return light * (1 + luminance * (_WHITE_NITS / _PEAK_NITS) ** 2) / (1 + luminance)
