"""The other way to keep features: raise the PSNR target, knowing the original, until they are kept."""

import math
from collections.abc import Callable

STEP_DB = 0.25
_SLOPE = 6.5 / 6  # dB of PSNR that lower the feature distance by 1 dB
_LEAST_DISTANCE = 0.5  # levels; the smallest above 0


def lowest_target_db(
    distance_at: Callable[[float], float], limit: float, low_db: float, high_db: float
) -> float:
    """A target that reaches the limit while the one a step below does not; if none does, the highest tried.

    Args:
        distance_at: Sends the picture at a target, and gives its feature distance.
        limit: In levels.
        low_db: The lowest target, which is tried first.
        high_db: The highest.
    """
    top = max(0, math.floor((high_db - low_db) / STEP_DB))
    failing, reaching, step = -1, top + 1, 0
    while reaching - failing > 1:
        distance = distance_at(low_db + step * STEP_DB)
        failing, reaching = (failing, step) if distance <= limit else (step, reaching)
        step += round(_SLOPE * 20 * math.log10(max(distance, _LEAST_DISTANCE) / limit) / STEP_DB)
        if not failing <= step <= reaching:
            step = (failing + reaching) // 2
        step = min(max(step, failing + 1), reaching - 1)
    return low_db + min(reaching, top) * STEP_DB
