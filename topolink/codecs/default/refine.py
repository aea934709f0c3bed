"""How the two networks improve on the linear code. Serving (numpy) and training (torch) share this.

Each network proposes a change in pixels and a change per coefficient. Their sum is weighted by each
coefficient's error, so a coefficient that is known well stays as it is.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .transform import analyse, synthesise

# (pictures, value, spread, trust) -> (pixels, coefficients); see trainer/networks/refiner.py.
Network = Callable[[Any, Any, Any, Any], tuple[Any, Any]]


def latent(
    network: Network, skeleton: Any, residual: Any, variance: Any, precision: Any, xp: Any = np
) -> Any:
    """What to send in place of the residual, given the precision that each coefficient is about to get.

    All arrays are (n, h, w, 768) float32.
    """
    error = variance / (1 + variance * precision)
    lost = residual * error / variance
    pictures = xp.concatenate([synthesise(skeleton + residual - lost, xp), synthesise(lost, xp)], axis=1)
    del lost
    return residual + correction(network, pictures, residual, variance, error, xp)


def estimate(total: Any, variance: Any, precision: Any) -> tuple[Any, Any]:
    """The linear MMSE estimate of the residual and its error, from precision-weighted observations."""
    error = variance / (1 + variance * precision)
    return total * error, error


def correction(network: Network, pictures: Any, value: Any, variance: Any, error: Any, xp: Any = np) -> Any:
    """The coefficients that a network adds to `value`, having seen (n, 3 k, 16 h, 16 w) `pictures`."""
    spread = xp.sqrt(error)
    # Inputs are in units of a typical error, so one network serves every SNR and ratio.
    unit = (error * spread)[..., 1:256].sum() / error[..., 1:256].sum()
    pixels, coefficients = network(
        pictures / unit, value / xp.sqrt(variance), spread / unit, 1 - error / variance
    )
    return spread * (analyse(pixels, xp) + coefficients)
