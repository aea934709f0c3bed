"""Random payloads through the modem and a noisy channel."""

import numpy as np

from topolink.radio.modem import Demodulator, Modulator


def corrupt(
    symbols: np.ndarray, snr_db: float, fading: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What a receiver with perfect channel knowledge has: equalised symbols, and the linear SNR of each."""
    power = rng.exponential(size=symbols.size) if fading else np.ones(symbols.size)
    snr = (10 ** (snr_db / 10) * power).astype(np.float32)
    noise = rng.standard_normal(2 * symbols.size, np.float32).view(np.complex64)
    return symbols + noise / np.sqrt(2 * snr), snr


def arrives(
    n_bytes: int, order: int, n_symbols: int, snr_db: float, fading: bool, rng: np.random.Generator
) -> bool:
    """Whether one random payload decodes from the first `n_symbols` of its stream."""
    payload = rng.bytes(n_bytes)
    demodulator = Demodulator(n_bytes, order)
    demodulator.add(0, *corrupt(Modulator(payload, order).symbols(0, n_symbols), snr_db, fading, rng))
    return demodulator.decode() == payload


def measure_symbols(
    n_bytes: int, order: int, snr_db: float, fading: bool, guess: float, trials: int, rng: np.random.Generator
) -> float:
    """The length that decodes 90% of the time, by a staircase: 9 steps up on failure, 1 down on success."""
    step = 0.1 / np.sqrt(8 * n_bytes + 16)
    lengths = [guess]
    for trial in range(trials):
        success = arrives(n_bytes, order, round(lengths[-1]), snr_db, fading, rng)
        hurry = 3 if trial < trials // 3 else 1
        lengths.append(lengths[-1] * np.exp(hurry * step * (-1 if success else 9)))
    return float(np.mean(lengths[trials // 3 :]))
