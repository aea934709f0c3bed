"""Whether the errors on decoded symbols look like the white Gaussian noise that the receiver assumes."""

import math

import numpy as np

_CORRELATION_LIMIT = 10  # a squared standard score, which noise passes once in 22,000 times
_POWER_LIMIT, _KURTOSIS_LIMIT = 3.5, 6  # standard errors


def fits(
    errors: np.ndarray,
    sent: np.ndarray,
    gains: np.ndarray,
    pilot_noise: float,
    pilot_samples: float,
    steady: bool,
) -> bool:
    """False if the errors show more noise than the pilots did, bursts of noise, or a trace of the signal.

    Args:
        errors: (n,) complex, each scaled to the noise's own power.
        sent: (n,) complex, the symbols that they belong to.
        gains: (n,) the size of the gain that each met.
        pilot_noise: The noise power that the pilots showed, from so many `pilot_samples`.
        steady: The gain was taken to be constant, so it must not drift.
    """
    powers, count = np.square(abs(errors), dtype=np.float64), len(errors)
    if not (power := powers.mean()):
        return True
    excess = math.log(power / pilot_noise) / math.sqrt(1 / count + 1 / pilot_samples)
    kurtosis = (np.square(powers).mean() / power**2 - 2) * math.sqrt(count) / 2
    sizes = np.square(abs(sent))
    compression = sent * (sizes - np.square(sizes).sum() / sizes.sum())
    drift = [sent * np.linspace(-1, 1, count)] * steady
    traces = [gains * each for each in (compression, np.roll(sent, 1), np.roll(sent, -1), *drift)]
    return bool(
        excess < _POWER_LIMIT
        and kurtosis < _KURTOSIS_LIMIT
        and all(
            abs(np.vdot(each, errors)) ** 2 <= _CORRELATION_LIMIT * power * np.vdot(each, each).real
            for each in traces
        )
    )
