"""From each coefficient's estimate and error to the picture."""

import numpy as np

from topolink.codecs.base import Reconstruction
from topolink.sources.images import quality

from . import emphasis, lattice, levels, refine, transform
from .plan import Base
from .tiling import Tile, by_tiles


def reconstruct(
    base: Base, value: np.ndarray, error: np.ndarray, network: refine.Network | None, shape: tuple[int, ...]
) -> Reconstruction:
    """`value` and `error` are those of the residual. This overwrites both."""
    modelled_mse = float(error.mean())
    weighted_mse = modelled_mse + emphasis.added_weight(error, base.emphasis) / error.size
    linear = planes = base.axes.synthesise(base.base_layer + value)
    correction_mse = 0.0

    def propose(tile: Tile) -> np.ndarray:
        assert network
        variance, axes = levels.variances(tile.tokens(base.levels)), tile.axes(base.axes)
        return refine.proposal(
            network, axes, tile.pixels(linear), tile.tokens(value), variance, tile.tokens(error)
        )

    if network:
        correction = np.multiply(by_tiles(propose, value.shape), np.sqrt(error, out=error), out=value)
        correction_mse = float(np.vdot(correction, correction)) / correction.size
        planes = base.axes.synthesise(correction)
        planes += linear
    if base.traits.jpeg_steps is not None:
        lattice.snap(planes[0], base.traits.jpeg_steps, modelled_mse)

    def picture(of: np.ndarray) -> np.ndarray:
        return transform.to_images(of, base.traits.means, *shape)[0]

    return Reconstruction(
        picture(planes),
        lambda: picture(linear),
        rounded(modelled_mse),
        correction_mse,
        weighted_mse=weighted_mse,
    )


def rounded(mse: float) -> float:
    """Roughly what an error becomes once pixels are rounded to whole numbers."""
    return mse + min(mse, quality.ROUNDING_MSE)
