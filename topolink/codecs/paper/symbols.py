"""What serving (numpy) and training (torch) both do on each side of the channel."""

from typing import Any


def ratio(code_width: int, stride: int) -> float:
    """Complex symbols for each colour value, if a token of `stride` pixels a side has so many reals."""
    return code_width / (6 * stride**2)


def normalise(code: Any) -> Any:
    """Scale each (h, w, C) code of a batch to a mean square of 1: equation 2 of the paper."""
    return code / ((code * code).mean((1, 2, 3))[:, None, None, None] + 1e-12) ** 0.5


def shrink(equalised: Any, snr: Any) -> Any:
    """The linear MMSE estimate, so that a deep fade brings zeros and not amplified noise."""
    return equalised * (snr / (1 + snr))
