"""Non-uniform QAM as two independent Gray-labelled PAM axes.

A *sample* is one axis of a symbol. It carries order / 2 bits, one on each *level*; level 0 is its sign.
"""

import numpy as np

from topolink.radio.modem.tables import load_table

ORDERS = (2, 4, 6, 8, 10)
MAX_LLR = 40.0


def check_order(order: int) -> None:
    if order not in ORDERS:
        raise ValueError(f"order must be one of {ORDERS}, got {order}")


def label_amplitudes(positive: np.ndarray) -> np.ndarray:
    """Mirror rising positive amplitudes, scale them to power 1/2 and index them by Gray label."""
    falling = np.concatenate([positive[::-1], -positive])
    rank = np.arange(falling.size)
    return (falling / np.sqrt(2 * np.mean(falling**2)))[np.argsort(rank ^ (rank >> 1))]


def amplitudes(order: int) -> np.ndarray:
    """(2 ** levels,) float32: the amplitude of each label, whose highest bit is level 0."""
    return label_amplitudes(np.array(load_table("amplitudes")[str(order)])).astype(np.float32)


def label_bits(labels: np.ndarray, levels: int) -> np.ndarray:
    """(levels, n): the bit on each level of (n,) labels."""
    return labels >> np.arange(levels - 1, -1, -1, dtype=labels.dtype)[:, None] & 1


def demap(samples: np.ndarray, snr: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Exact log P(0) / P(1) of every bit, up to about MAX_LLR.

    Args:
        samples: (n,) equalised samples.
        snr: (n,) linear Es/N0 of their symbols: a sample's noise variance is 1 / (2 snr).
        points: (2 ** levels,) amplitudes by label.

    Returns:
        (levels, n), in the precision of the arguments.
    """
    points = points[:, None]
    metric = points * (2 * snr * samples) - points**2 * snr
    likelihood = np.exp(np.maximum(metric - metric.max(axis=0), -MAX_LLR))
    llrs = []
    while len(likelihood) > 1:  # Read the lowest bit of the label, then sum it out.
        zeros, ones = likelihood[0::2], likelihood[1::2]
        llrs.append(np.log(zeros.sum(axis=0) / ones.sum(axis=0)))
        likelihood = zeros + ones
    return np.stack(llrs[::-1])


def bit_information(llrs: np.ndarray) -> np.ndarray:
    """What each LLR tells of its bit: one less the entropy that is left, in bits."""
    size = np.minimum(np.abs(llrs), MAX_LLR)
    odds = np.exp(-size)
    return 1 - (np.log(1 + odds) + size * odds / (1 + odds)) * 1.4426950408889634


def level_information(points: np.ndarray, snr_db: float, fading: bool) -> np.ndarray:
    """(levels,): the mutual information of each level in bits, by quadrature over noise and gain."""
    noise = np.linspace(-5, 5, 41)
    power = np.exp(np.linspace(-12, 3, 21)) if fading else np.ones(1)
    weight = np.outer(power * np.exp(-power), np.exp(-(noise**2) / 2))  # (gains, noises)
    snr = 10 ** (snr_db / 10) * power[:, None]
    samples = points[points > 0, None, None] + noise / np.sqrt(2 * snr)  # (points, gains, noises)
    llrs = demap(samples.ravel(), np.broadcast_to(snr, samples.shape).ravel(), points)
    return (bit_information(llrs).reshape(-1, *samples.shape).mean(axis=1) * weight).sum(
        (1, 2)
    ) / weight.sum()
