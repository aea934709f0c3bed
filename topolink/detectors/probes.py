"""Probes: values of a tile's persistence landscapes (Bubenik, 2015), where they are likely to be wrong.

Two landscapes differ by no more than their diagrams' bottleneck distance, so a probe that is far off shows
that its tile fails. A probe is a row of whole numbers: tile, three that say where, and value.
"""

import math
from collections.abc import Iterator

import numpy as np

from topolink.codecs.entropy import Categorical, RangeDecoder, RangeEncoder, Uniform
from topolink.kernels import plain
from topolink.tda.feature_distance import tile_distances, tile_of
from topolink.tda.grey_diagrams import diagram, landscapes

# As shares of the limit. Each trades broken promises against channel uses.
_ALWAYS_PROBED = 0.8  # a tile's distance, even if no landscape shows it
_SHRINKING_FROM, _GROWING_FROM = 0.87, 0.62  # lower tents cannot pass the limit, or hardly
_SHRINKING_REACH, _GROWING_REACH = 0.25, 1.0  # along a landscape, within which one probe stands for all
_MOST_HIDDEN = 1 / 3  # of a distance that no landscape shows, and that a probe's value makes up for
_STEP = 1 / 8  # of places and of values

_LAYERS = 16
_LAYER_PMF = np.r_[0.6, 0.6 ** np.arange(_LAYERS - 1)] + 0.004
_DIAGRAMS = [(channel, bright) for bright in (False, True) for channel in range(3)]


class Probes:
    def __init__(self, limit: float) -> None:
        self._limit, self.step = limit, max(1.0, _STEP * limit)
        self._places = np.arange(0.5, 255, self.step)
        highest = np.minimum(self._places, 255 - self._places) + _MOST_HIDDEN * limit
        self._value_counts = np.rint(highest / self.step).astype(np.int32) + 1

    def distances(self, original: np.ndarray, foreseen: np.ndarray, least: np.ndarray) -> np.ndarray:
        """(rows, columns): how far each tile is off, or `least` if that is more."""
        return tile_distances(original, foreseen, least)

    def find(
        self, original: np.ndarray, foreseen: np.ndarray, tile: int, threshold: float, distance: float
    ) -> Iterator[tuple]:
        """(tile, diagram, place, layer, value) of each feature above the threshold, the worst first."""
        wanted, seen = (
            np.array([self._landscapes(each, tile, index, self._places) for index in range(len(_DIAGRAMS))])
            for each in (original, foreseen)
        )
        lost, rise = wanted - seen, np.diff(wanted, axis=1, prepend=0, append=0)
        hidden = min(distance - abs(lost).max(), _MOST_HIDDEN * self._limit)
        # A feature that shrinks shows most at the peak of its tent, whichever end of its bar has moved.
        peaks = (rise[:, :-1] >= 0) & (rise[:, 1:] < 0) & (wanted > _SHRINKING_FROM * self._limit)
        # One that grows shows all along its tent's side, and most surely at the foot.
        gaps = np.where(peaks, abs(lost), (-lost - wanted / 255) * (seen > _GROWING_FROM * self._limit))
        least = 0 if distance > _ALWAYS_PROBED * self._limit else threshold
        while gaps.max() > least:
            index, place, layer = worst = np.unravel_index(gaps.argmax(), gaps.shape)
            steps = round((wanted[worst] + math.copysign(hidden, lost[worst])) / self.step)
            yield tile, *worst, min(max(steps, 0), self._value_counts[place] - 1)
            reach = self._limit * (_SHRINKING_REACH if lost[worst] > 0 else _GROWING_REACH)
            near, alike = (
                abs(self._places - self._places[place]) <= reach,
                lost[index, :, layer] * lost[worst],
            )
            gaps[index, near & (alike > 0), layer], least = 0, threshold

    def measure(self, picture: np.ndarray, tile: int, *where: int) -> float:
        index, place, layer = where
        return self._landscapes(picture, tile, index, self._places[place : place + 1])[0, layer]

    def write(self, fields: np.ndarray, coder: RangeEncoder) -> None:
        """(4, probes): all but their tiles."""
        index, place, layer, value = fields
        coder.encode(index, Uniform(len(_DIAGRAMS)))
        coder.encode(place, Uniform(len(self._places)))
        coder.encode(layer, Categorical(_LAYER_PMF, perfect=False))
        coder.encode(value, Uniform(), self._value_counts[place])

    def read(self, coder: RangeDecoder, count: int) -> list[np.ndarray]:
        index = coder.decode(Uniform(len(_DIAGRAMS)), count)
        place = coder.decode(Uniform(len(self._places)), count)
        layer = coder.decode(Categorical(_LAYER_PMF, perfect=False), count)
        return [index, place, layer, coder.decode(Uniform(), self._value_counts[place])]

    def _landscapes(self, picture: np.ndarray, tile: int, index: int, places: np.ndarray) -> np.ndarray:
        channel, bright = _DIAGRAMS[index]
        return landscapes(diagram(plain(tile_of(picture, tile)), 0, 0, channel, bright), places, _LAYERS)
