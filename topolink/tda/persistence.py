"""Persistence of binary images by union-find.

Dimension 0 adds foreground pixels from the lowest level up and watches components merge. Dimension 1
is its dual: it takes them away from the highest level down and watches holes leak into each other.
A table says which neighbours a pixel must be joined to; for nearly all pixels that is just one.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from topolink.kernels import kernel
from topolink.tda.filtrations import Filtration
from topolink.tda.window import CELLS, CENTRE, cell_steps, foreground_windows


class Barcodes(NamedTuple):
    """The bars of a batch of images, end to end: image i has `bars[starts[i] : starts[i + 1]]`."""

    bars: np.ndarray  # (n, 2) float64: birth, death
    starts: np.ndarray  # (N + 1,) int64


class Foregrounds:
    """A batch of binary images, (N, H, W) bool, with what all their filtrations share."""

    def __init__(self, masks: np.ndarray) -> None:
        width = masks.shape[2]
        self._windows = foreground_windows(masks)
        self._steps = cell_steps(width)
        self._regions, self._hole_counts = _background_regions(self._windows, width + 2)

    def barcodes(self, filtration: Filtration, dimension: int) -> Barcodes:
        """The finite bars of positive length in dimension 0 or 1."""
        sweep = (self._windows, self._steps, _links(dimension), filtration)
        if dimension == 0:
            return Barcodes(*_component_bars(*sweep))
        return Barcodes(*_hole_bars(*sweep, self._regions, self._hole_counts))


@cache
def _links(dimension: int) -> np.ndarray:
    """(512, 5) uint8. For each window of present pixels: a count, then that many cells to join to.

    They are one cell from each separate piece that touches the centre: of the present pixels,
    8-connected, in dimension 0; of the absent ones, 4-connected, in dimension 1. A background
    centre links to itself, which changes nothing and spares the sweeps an unpredictable branch.
    """
    reach = 2 - dimension  # the greatest squared distance between pixels that touch
    touching: list[set[int]] = [set() for _ in CELLS]
    for (a, (ay, ax)), (b, (by, bx)) in product(enumerate(CELLS), repeat=2):
        if (ay - by) ** 2 + (ax - bx) ** 2 <= reach:
            touching[a].add(b)

    table = np.zeros((512, 5), np.uint8)
    table[:, :2] = 1, CENTRE
    for window in range(512):
        if window >> CENTRE & 1:
            left = {cell for cell in range(9) if window >> cell & 1 != dimension} - {CENTRE}
            links = []
            while left & touching[CENTRE]:
                links.append(min(left & touching[CENTRE]))
                piece = {links[-1]}
                while piece:
                    left -= piece
                    piece = {other for cell in piece for other in touching[cell] & left}
            table[window, : len(links) + 1] = len(links), *links
    return table


@kernel(inline="always")
def _root(parent: np.ndarray, pixel: int) -> int:
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@kernel
def _background_regions(windows: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Each image's union-find forest of 4-connected background, frame included, and its count of holes."""
    regions = np.zeros(windows.shape, np.uint32)  # all of the top row starts as region 0, the outside
    hole_counts = np.zeros(len(windows), np.int64)
    for image in range(len(windows)):
        window, parent = windows[image], regions[image]
        for pixel in range(stride, len(parent)):
            if window[pixel] >> CENTRE & 1:
                continue
            parent[pixel] = pixel
            hole_counts[image] += 1
            for other in (pixel - 1, pixel - stride):
                if not window[other] >> CENTRE & 1:
                    a, b = _root(parent, pixel), _root(parent, other)
                    parent[max(a, b)] = min(a, b)
                    hole_counts[image] -= a != b
    return regions, hole_counts


@kernel
def _component_bars(
    windows: np.ndarray, steps: np.ndarray, links: np.ndarray, filtration: Filtration
) -> tuple[np.ndarray, np.ndarray]:
    """When two components meet the younger dies; those that never meet die at the ceiling."""
    levels, order, arrived, ceiling = filtration
    most_births = len(levels) // 4  # no two in the same 2x2 block
    bars = np.empty((len(windows) * most_births, 2))
    starts = np.zeros(len(windows) + 1, np.int64)
    parent = np.zeros(len(levels), np.uint32)
    births = np.empty(most_births, np.uint32)
    found = 0
    for image in range(len(windows)):
        born = 0
        for i in range(len(order)):
            pixel = order[i]
            present = windows[image, pixel] & arrived[i]
            if links[present, 0] == 0:
                parent[pixel] = births[born] = pixel
                born += 1
                continue
            parent[pixel] = parent[np.uint32(pixel + steps[links[present, 1]])]
            for link in range(2, links[present, 0] + 1):
                elder, younger = _root(parent, pixel), _root(parent, pixel + steps[links[present, link]])
                if (levels[younger], younger) < (levels[elder], elder):
                    elder, younger = younger, elder
                parent[younger] = elder
                if younger != elder and levels[younger] < levels[pixel]:
                    bars[found] = levels[younger], levels[pixel]
                    found += 1
        for pixel in births[1:born]:  # the first-born never dies
            if parent[pixel] == pixel:
                bars[found] = levels[pixel], ceiling
                found += 1
        starts[image + 1] = found
    return bars[:found], starts


@kernel
def _hole_bars(
    windows: np.ndarray,
    steps: np.ndarray,
    links: np.ndarray,
    filtration: Filtration,
    regions: np.ndarray,
    hole_counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A hole is born at the pixel whose removal joins two regions.

    Levels have no peak inside the image, so every hole holds background and dies at the ceiling.
    """
    levels, order, arrived, ceiling = filtration
    bars = np.empty((hole_counts.sum(), 2))
    starts = np.zeros(len(windows) + 1, np.int64)
    found = 0
    for image in range(len(windows)):
        starts[image + 1] = end = found + hole_counts[image]
        parent = regions[image].copy()
        i = len(order)
        while found < end:
            i -= 1
            pixel = order[i]
            present = windows[image, pixel] & arrived[i]
            parent[pixel] = parent[np.uint32(pixel + steps[links[present, 1]])]
            for link in range(2, links[present, 0] + 1):
                a, b = _root(parent, pixel), _root(parent, pixel + steps[links[present, link]])
                if a != b:
                    parent[max(a, b)] = min(a, b)
                    bars[found] = levels[pixel], ceiling
                    found += 1
    return bars, starts
