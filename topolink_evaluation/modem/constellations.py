"""Place the amplitudes of each order for the greatest bit-wise capacity over its range of SNRs."""

import numpy as np
from scipy.optimize import minimize

from topolink.radio.modem import qam

# The SNRs in dB at which each order works, and how much each counts.
WORKING_SNRS: dict[int, dict[float, float]] = {
    2: {1: 0.5, -0.5: 1, -2.5: 1},
    4: {6: 0.3, 4: 1, 2.5: 0.5, 1: 1},
    6: {12: 0.3, 10: 1.5, 8.5: 0.5, 7: 1},
    8: {18: 0.4, 15.5: 0.6, 13: 1.2},
    10: {25: 0.6, 22: 1, 19: 1},
}
CODE_LOSS_DB = 0.6  # A real code works where an ideal one would at this much less SNR.


def design_amplitudes(order: int) -> list[float]:
    """The positive amplitudes, rising."""

    def loss(gaps: np.ndarray) -> float:
        points = qam.label_amplitudes(np.cumsum(gaps))
        return -sum(
            weight * qam.level_information(points, snr_db - CODE_LOSS_DB, fading=False).sum()
            for snr_db, weight in WORKING_SNRS[order].items()
        )

    uniform = np.r_[1.0, np.full(2 ** (order // 2 - 1) - 1, 2.0)]
    gaps = minimize(loss, uniform, bounds=[(0.3, None)] * uniform.size, tol=1e-9).x
    return (np.cumsum(gaps) / gaps[0]).round(3).tolist()
