"""H0 persistence diagrams of a grey tile, and the bottleneck distance between two of them."""

import numpy as np
from numba import uint64

from topolink.kernels import kernel

TILE = 32
_STRIDE, MOST_SPOTS = TILE + 2, (TILE // 2) ** 2 + 1  # of a framed tile; its spots are numbered from 1
_AROUND = (0, 1, 2, _STRIDE, _STRIDE + 2, 2 * _STRIDE, 2 * _STRIDE + 1, 2 * _STRIDE + 2)


@kernel
def diagram(picture: np.ndarray, top: int, left: int, channel: int, bright: bool) -> np.ndarray:
    """(bars, 2) births and deaths of a tile's dark spots, or of its negative's if `bright`.

    The picture is `plain` (H, W, 3) uint8. Pixels are top-dimensional cells, so those that share a corner
    touch. The endless bar ends at the tile's other extreme.
    """
    height, width = min(TILE, len(picture) - top), min(TILE, picture.shape[1] - left)
    flip, starts, order = 255 * bright, np.zeros(257, np.int32), np.zeros(height * width, np.int32)
    for y in range(height):
        for x in range(width):
            starts[(picture[uint64(top + y), uint64(left + x), channel] ^ flip) + 1] += 1
    for value in range(256):
        starts[value + 1] += starts[value]
    for y in range(height):
        for x in range(width):
            value = int(picture[uint64(top + y), uint64(left + x), channel]) ^ flip
            order[starts[value]] = value << 16 | y * _STRIDE + x  # the place is that of its upper left
            starts[value] += 1

    # Spots are numbered as they are born, and each knows the oldest that it has joined. 0 is no spot yet.
    spot_of, elder = np.zeros(_STRIDE**2, np.int32), np.zeros(MOST_SPOTS, np.int32)
    births, bars, spots, count = np.zeros(MOST_SPOTS, np.int32), np.zeros((MOST_SPOTS, 2), np.int32), 0, 0
    for entry in order:
        value, corner = int(entry) >> 16, uint64(entry & 0xFFFF)
        while True:
            oldest, youngest = MOST_SPOTS, 0
            for step in _AROUND:
                spot = elder[uint64(spot_of[corner + uint64(step)])]
                oldest, youngest = min(oldest, (spot - 1) & 0xFFFF), max(youngest, spot)
            oldest += 1
            if youngest <= oldest:
                break
            for other in range(spots + 1):
                elder[other] = oldest if elder[other] == youngest else elder[other]
            bars[count, 0], bars[count, 1] = births[youngest], value
            count += births[youngest] < value
        if not youngest:
            youngest = spots = spots + 1
            elder[spots], births[spots] = spots, value
        spot_of[corner + uint64(_STRIDE + 1)] = youngest
    bars[count, 0], bars[count, 1] = births[1], order[-1] >> 16
    return bars[: count + 1]


@kernel
def bottleneck(first: np.ndarray, second: np.ndarray, least: float) -> float:
    """The bottleneck distance of two diagrams of whole numbers; or `least`, if that is more."""
    low, high = int(2 * least), 510  # in half levels
    middle = low
    while low < high:
        if covered(first, second, middle // 2, middle) and covered(second, first, middle // 2, middle):
            high = middle
        else:
            low = middle + 1
        middle = (low + high) // 2
    return max(low / 2, least)


@kernel
def covered(bars: np.ndarray, partners: np.ndarray, reach: int, longest_alone: int) -> bool:
    """Whether each bar that is too long to stay alone can have a partner of its own within reach.

    If that holds both ways, one matching does both (Mendelsohn and Dulmage, 1958).
    """
    # Each of these holds a number plus 1, so that 0 is none.
    owner, partner_of = np.zeros(len(partners), np.int32), np.zeros(len(bars), np.int32)
    queue = np.zeros(len(bars), np.int32)
    for start in range(len(bars)):
        if bars[start, 1] - bars[start, 0] <= longest_alone:
            continue
        reached_from = np.zeros(len(partners), np.int32)
        queue[0], head, tail, free = start, 0, 1, -1
        while head < tail and free < 0:  # breadth first, for a path that ends at a free partner
            bar, head = queue[head], head + 1
            for other in range(len(partners)):
                gap = max(abs(bars[bar, 0] - partners[other, 0]), abs(bars[bar, 1] - partners[other, 1]))
                if not reached_from[other] and gap <= reach:
                    reached_from[other] = bar + 1
                    if not owner[other]:
                        free = other
                        break
                    queue[tail], tail = owner[other] - 1, tail + 1
        if free < 0:
            return False
        while free >= 0:
            owner[free], bar = reached_from[free], reached_from[free] - 1
            partner_of[bar], free = free + 1, partner_of[bar] - 1
    return True
