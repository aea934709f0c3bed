"""The transmitter's analog symbols: the residual's values, shaped by the encoder network."""

import math
from dataclasses import dataclass

import numpy as np

from . import levels, refine, tiling, transform
from .bases import Transform
from .schedule import Assignment
from .sparse import Index, Sparse
from .tiling import PROPOSAL_STEP, Tile
from .transform import AREA


@dataclass(frozen=True)
class Residual:
    """All that the transmitter keeps of a plan. Arrays are (1, h, w, 768)."""

    values: np.ndarray
    levels: np.ndarray
    axes: Transform

    def symbols(self, sent: Assignment, count: int, shaping: np.ndarray) -> np.ndarray:
        """(count,) complex64."""
        samples, values = np.zeros(2 * count, np.float32), self.values.ravel()[sent.where] + shaping
        samples[: len(values)] = sent.scattered(values * sent.amplitude * math.sqrt(0.5))
        return samples.view(np.complex64)

    def noiseless(self, sent: Assignment, snr: float) -> tuple[Sparse, Sparse, np.ndarray]:
        """After a first burst: the mean estimate, its error, and the noise by token and colour axis."""
        (before, after), shape = self._errors(sent, snr), self.values.shape
        arrived = 1 - after / before
        noise = np.zeros(self.values.size // AREA, np.float32)
        np.add.at(noise, sent.where // AREA, after * arrived)
        estimate = Sparse(shape, sent.where, arrived * self.values.ravel()[sent.where])
        return estimate, Sparse(shape, sent.where, after), noise.reshape(*shape[:3], 3)

    def _errors(self, sent: Assignment, snr: float) -> tuple[np.ndarray, np.ndarray]:
        """Of each value that a first burst sends: its variance, and the error that is left of it."""
        before = levels.variances(self.levels.ravel()[sent.where])
        return before, refine.remaining(before, np.square(sent.amplitude) * np.float32(snr))

    def shaping(self, network: refine.Network, image: np.ndarray, sent: Assignment, snr: float) -> np.ndarray:
        """What the network adds to each value of a first burst."""
        (before, after), values = self._errors(sent, snr), self.values
        shares = Sparse(values.shape, sent.where, after / before)

        def lost(at: Index) -> np.ndarray:
            """The share of each coefficient, and of its variance."""
            return shares.over(np.ones(values[at].shape, np.float32), at)

        def propose(tile: Tile) -> np.ndarray:
            at, original = tile.seen.tokens, transform.to_planes(image[None, *tile.seen.pixels])
            pictures = refine.foresight(original, missing(tile.seen))
            variance = levels.variances(self.levels[at])
            return refine.proposal(
                network, self.axes[at], pictures, values[at], variance, variance * lost(at)
            )

        missing = tiling.synthesis(self.axes, lambda at: values[at] * lost(at))
        proposals = tiling.proposals(propose, values.shape, "Encoding")
        return np.sqrt(after) * PROPOSAL_STEP * proposals.ravel()[sent.where]
