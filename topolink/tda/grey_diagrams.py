"""H0 persistence diagrams of a grey tile, and the bottleneck distance between two of them."""

import numpy as np

from topolink.kernels import kernel


@kernel
def diagram(tile: np.ndarray, bright: bool) -> np.ndarray:
    """(bars, 2) births and deaths of an (H, W) uint8 tile's dark spots, or of its negative's if `bright`.

    Pixels are top-dimensional cells, so those that share a corner touch. The endless bar ends at the tile's
    other extreme.
    """
    height, width = tile.shape
    stride = width + 2
    values, starts = np.zeros((height + 2) * stride, np.int32), np.zeros(257, np.int32)
    for y in range(height):
        for x in range(width):
            value = 255 - tile[y, x] if bright else tile[y, x]
            values[(y + 1) * stride + x + 1] = value
            starts[value + 1] += 1
    starts[:], order = starts.cumsum(), np.empty(height * width, np.int32)
    for y in range(height):
        for pixel in range((y + 1) * stride + 1, (y + 2) * stride - 1):
            order[starts[values[pixel]]] = pixel
            starts[values[pixel]] += 1

    parent, bars, count = np.zeros(len(values), np.int32), np.empty((len(order), 2), np.int32), 0
    for pixel in order:  # a parent of 0 marks a pixel that is not there yet
        oldest = pixel
        parent[pixel] = pixel
        for step in (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1):
            root = parent[pixel + step]
            while root != parent[root]:
                parent[root] = parent[parent[root]]
                root = parent[root]
            if root and root != oldest:
                oldest, younger = (root, oldest) if values[root] <= values[oldest] else (oldest, root)
                parent[younger] = oldest
                if values[younger] < values[pixel]:
                    bars[count, 0], bars[count, 1] = values[younger], values[pixel]
                    count += 1
    bars[count, 0], bars[count, 1] = values[order[0]], values[order[-1]]
    return bars[: count + 1]


@kernel
def bottleneck(first: np.ndarray, second: np.ndarray, least: float = 0.0) -> float:
    """The bottleneck distance of two diagrams of whole numbers; or `least`, if that is more."""
    low, high = int(2 * least), 510  # in half levels
    middle = low
    while low < high:
        if _covered(first, second, middle) and _covered(second, first, middle):
            high = middle
        else:
            low = middle + 1
        middle = (low + high) // 2
    return max(low / 2, least)


@kernel
def _covered(bars: np.ndarray, partners: np.ndarray, half_levels: int) -> bool:
    """Whether each bar that is too long for the diagonal can have a partner of its own.

    If that holds both ways, one matching does both (Mendelsohn and Dulmage, 1958).
    """
    owner, partner_of = np.full(len(partners), -1), np.full(len(bars), -1)
    queue = np.empty(len(bars), np.int64)
    for start in np.flatnonzero(bars[:, 1] - bars[:, 0] > half_levels):
        reached_from = np.full(len(partners), -1)
        queue[0], head, tail, free = start, 0, 1, -1
        while head < tail and free < 0:  # breadth first, for a path that ends at a free partner
            bar, head = queue[head], head + 1
            for other in range(len(partners)):
                gap = max(abs(bars[bar, 0] - partners[other, 0]), abs(bars[bar, 1] - partners[other, 1]))
                if reached_from[other] < 0 and 2 * gap <= half_levels:
                    reached_from[other] = bar
                    if owner[other] < 0:
                        free = other
                        break
                    queue[tail], tail = owner[other], tail + 1
        if free < 0:
            return False
        while free >= 0:
            bar = owner[free] = reached_from[free]
            partner_of[bar], free = free, partner_of[bar]
    return True


@kernel
def landscapes(bars: np.ndarray, places: np.ndarray, layers: int) -> np.ndarray:
    """(places, layers): at each place, the heights of the highest tents that stand over the bars."""
    heights = np.zeros((len(places), layers))
    for birth, death in bars:
        for index in range(np.searchsorted(places, birth), np.searchsorted(places, death)):
            height = min(places[index] - birth, death - places[index])
            for layer in range(layers):
                if height > heights[index, layer]:
                    height, heights[index, layer] = heights[index, layer], height
    return heights
