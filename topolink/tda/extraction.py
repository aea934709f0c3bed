"""From images to persistence diagrams and features."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from topolink.tda.filtrations import FILTRATION_NAMES, filtration
from topolink.tda.persistence import Foregrounds
from topolink.tda.summaries import SUMMARY_NAMES, summarise

_LAYOUT = (len(FILTRATION_NAMES), 2, len(SUMMARY_NAMES))
FEATURE_NAMES = tuple(
    f"{name}/H{dimension}/{summary}"
    for name in FILTRATION_NAMES
    for dimension in (0, 1)
    for summary in SUMMARY_NAMES
)
_PIXELS_AT_ONCE = 1 << 17  # bounds the working memory of a batch


class Diagram(NamedTuple):
    """The persistence of one image under one filtration."""

    name: str  # of the filtration
    bars: tuple[np.ndarray, np.ndarray]  # by dimension: (n, 2) float64 of birth and death, sorted
    ceiling: float  # the level of the background; no bar ends later


def features(
    image: np.ndarray | Sequence[np.ndarray], indices: np.ndarray | Sequence[int] | None = None
) -> np.ndarray:
    """The topological features of an image or a batch, in the order of `FEATURE_NAMES`.

    Args:
        image: uint8. One image, (H, W, 3) or (H, W); a batch, (N, H, W, 3) or (N, H, W); or a list
            of images of any sizes. A 3-D array is one RGB image if its last axis is 3, else a batch.
        indices: The features to compute, in the order to return them. All 476 by default.

    Returns:
        float64: (n_features,) for one image, (N, n_features) for a batch or a list.
    """
    if not isinstance(image, list | tuple):
        image = _checked_uint8(image)
        if image.ndim not in (3, 4) or _is_one_image(image):
            return features([image], indices)[0]
    columns = _checked_indices(indices)
    wanted = np.zeros(_LAYOUT, bool)
    wanted.flat[columns] = True

    rows_by_size = defaultdict(list)
    for row, one in enumerate(image):
        rows_by_size[_checked_image(one).shape[:2]].append(row)
    table = np.empty((len(image), len(columns)))
    for (height, width), rows in rows_by_size.items():
        at_once = max(1, _PIXELS_AT_ONCE // ((height + 2) * (width + 2)))
        for start in range(0, len(rows), at_once):
            chunk = rows[start : start + at_once]
            masks = np.stack([_foreground(image[row]) for row in chunk])
            table[chunk] = _mask_features(masks, wanted)[:, columns]
    return table


def diagrams(image: np.ndarray) -> list[Diagram]:
    """The diagrams of one uint8 image, (H, W, 3) or (H, W), under each of the 17 filtrations."""
    mask = _foreground(_checked_image(image))
    foregrounds = Foregrounds(mask[None])
    result = []
    for number, name in enumerate(FILTRATION_NAMES):
        sweep = filtration(number, *mask.shape)
        found = (foregrounds.barcodes(sweep, dimension).bars for dimension in (0, 1))
        components, holes = (bars[np.lexsort(bars.T[::-1])] for bars in found)
        result.append(Diagram(name, (components, holes), sweep.ceiling))
    return result


def _foreground(image: np.ndarray) -> np.ndarray:
    """(H, W) bool: where the luma, rounded to an integer, is at least 128."""
    if image.ndim == 2:
        return image >= 128
    return image @ np.array([299, 587, 114], np.int32) >= 127_500


def _mask_features(masks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(N, 476) from (N, H, W) bool. Features that are not wanted may be left at 0."""
    foregrounds = Foregrounds(masks)
    table = np.zeros((len(masks), *_LAYOUT))
    needed = np.argwhere(wanted.any(axis=2)).tolist()
    for number, pairs in groupby(needed, key=lambda pair: pair[0]):
        sweep = filtration(number, *masks.shape[1:])
        for _, dimension in pairs:
            barcodes = foregrounds.barcodes(sweep, dimension)
            table[:, number, dimension] = summarise(barcodes, sweep.ceiling, wanted[number, dimension])
    return table.reshape(len(masks), -1)


def _is_one_image(array: np.ndarray) -> bool:
    return array.ndim == 2 or array.shape[2:] == (3,)


def _checked_uint8(array: object) -> np.ndarray:
    if not isinstance(array, np.ndarray) or array.dtype != np.uint8:
        kind = array.dtype if isinstance(array, np.ndarray) else type(array).__name__
        raise ValueError(f"an image must be a uint8 array, got {kind}")
    return array


def _checked_image(image: np.ndarray) -> np.ndarray:
    if not _is_one_image(_checked_uint8(image)) or image.size == 0:
        raise ValueError(f"an image must have shape (H, W, 3) or (H, W), at least 1x1, got {image.shape}")
    return image


def _checked_indices(indices: np.ndarray | Sequence[int] | None) -> np.ndarray:
    if indices is None:
        return np.arange(len(FEATURE_NAMES))
    columns = np.asarray(indices)
    if columns.ndim != 1 or (columns.size and columns.dtype.kind not in "iu"):
        raise ValueError(f"indices must be a list of integers, got {columns.dtype} of shape {columns.shape}")
    outside = columns[(columns < 0) | (columns >= len(FEATURE_NAMES))]
    if outside.size:
        raise ValueError(f"indices must be from 0 to {len(FEATURE_NAMES) - 1}, got {outside[0]}")
    return columns.astype(np.intp)
