"""How the three networks improve on the linear code. Serving (numpy) and training (torch) share this.

Each network proposes a change in pixels and a change per coefficient. Their sum is weighted by each
coefficient's error, so a coefficient that is known well stays as it is.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from .transform import AREA

# (pictures, value, spread, trust) -> (pixels, coefficients); see the trainer's Refiner.
Network = Callable[[Any, Any, Any, Any], Sequence[Any]]

_LUMA = np.s_[..., 1:AREA]


class Transform(Protocol):
    def analyse(self, planes: Any, /) -> Any: ...


def remaining(variance: Any, precision: Any) -> Any:
    """The squared error that a linear receiver is left with. All arrays here are (n, h, w, 768) float32."""
    return variance / (1 + variance * precision)


def estimate(total: Any, variance: Any, precision: Any) -> tuple[Any, Any]:
    """The linear MMSE estimate of the residual and its error, from precision-weighted observations."""
    error = remaining(variance, precision)
    return total * error, error


def foresight(planes: Any, lost: Any, xp: Any = np) -> Any:
    """What the encoder network sees: the picture that will arrive, and the part that will be `lost`."""
    return xp.concatenate([planes - lost, lost], axis=1)


def proposal(
    network: Network,
    axes: Transform,
    pictures: Any,
    value: Any,
    variance: Any,
    error: Any,
    xp: Any = np,
) -> Any:
    """What a network adds to `value`, in units of each error's root, having seen (n, 3 k, 16 h, 16 w)."""
    spread = xp.sqrt(error)
    # Inputs are in units of a typical error, so one network serves every SNR and ratio.
    unit = _sum(error[_LUMA] * spread[_LUMA]) / _sum(error[_LUMA])
    pixels, coefficients = network(
        pictures / unit, value / xp.sqrt(variance), spread / unit, 1 - error / variance
    )
    return axes.analyse(pixels) + coefficients


def _sum(array: Any) -> Any:
    return array.sum(axis=(1, 2, 3), keepdims=True)
