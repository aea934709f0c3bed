"""From the estimate and the error of each coefficient that was sent, to the picture."""

import numpy as np

from topolink.codecs.base import Reconstruction
from topolink.sources.images import quality

from . import lattice, levels, refine, tiling, transform
from .emphasis import IS_AC
from .plan import Base
from .sparse import DC_PLANE, Index, Sparse
from .tiling import PROPOSAL_STEP, Tile


def reconstruct(
    base: Base, value: Sparse, error: Sparse, network: refine.Network | None, shape: tuple[int, ...]
) -> Reconstruction:
    """`value` and `error` are those of the residual."""
    means, size, linear = base.traits.means, base.levels.size, np.empty((*shape, 3), np.uint8)
    ac_errors, corrections = np.zeros((2, *base.emphasis.shape))  # summed squares, for each token

    def errors(at: Index) -> np.ndarray:
        return error.over(levels.variances(base.levels[at]), at)

    def estimates(at: Index) -> np.ndarray:
        return base.expected(at) + value[at]

    def propose(tile: Tile) -> np.ndarray:
        at, kept, planes = tile.seen.tokens, tile.within(tile.seen), linear_planes(tile.seen)
        transform.to_pixels(planes[..., *kept.pixels][0], means[0], linear[tile.pixels])
        variance = levels.variances(base.levels[at])
        left = error.over(variance.copy(), at)
        proposal = (
            refine.proposal(network, base.axes[at], planes, value[at], variance, left)
            if network
            else 0 * left
        )
        left, change = left[kept.tokens] * IS_AC, np.square(proposal[kept.tokens])
        ac_errors[tile.tokens], corrections[tile.tokens] = left.sum(3), np.vecdot(left, change)
        return proposal

    def final_planes(tile: Tile) -> np.ndarray:
        planes = corrected(tile)
        if base.traits.jpeg_steps is not None:
            lattice.snap(planes[0], base.traits.jpeg_steps, modelled_mse)
        return planes

    linear_planes = tiling.synthesis(base.axes, estimates)
    proposals = tiling.proposals(propose, base.levels.shape, "Decoding")
    modelled_mse = float(ac_errors.sum() + errors(DC_PLANE).sum()) / size
    corrected = tiling.synthesis(
        base.axes, lambda at: estimates(at) + np.sqrt(errors(at)) * PROPOSAL_STEP * proposals[at]
    )
    return Reconstruction(
        tiling.picture(final_planes, means, *shape),
        lambda: linear,
        rounded(modelled_mse),
        float(corrections.sum()) / size,
    )


def rounded(mse: float) -> float:
    """Roughly what an error becomes once pixels are rounded to whole numbers."""
    return mse + min(mse, quality.ROUNDING_MSE)
