"""What a radio path does to audio: fading, mistuning, a clock error and noise. And what a room does."""

import math

import numpy as np
from scipy import fft, signal

from topolink.radio.ofdm.cells import shifted
from topolink.radio.ofdm.frontend import NOISE_BANDWIDTH_HZ, resampled

from .multipath import Watterson

PATHS = {"steady": None, "good": (0.5, 0.1), "moderate": (1, 0.5), "poor": (2, 1)}  # delay ms, spread Hz


def through_radio(
    audio: np.ndarray,
    sample_rate: float,
    snr_db: float,
    rng: np.random.Generator,
    path: str = "steady",
    offset_hz: float = 0,
    clock_ppm: float = 0,
) -> np.ndarray:
    """Pass audio from one SSB radio to another.

    Args:
        audio: (n,) real.
        sample_rate: In Hz.
        snr_db: The audio's mean power over the noise in 2,500 Hz, before fading.
        rng: Source of the fading and the noise.
        path: `steady`, or one of Watterson's `good`, `moderate` and `poor`.
        offset_hz: The mistuning.
        clock_ppm: By how much the receiver's sound card runs fast.

    Returns:
        (m,) float32, with half a second of noise before and after.
    """
    if path not in PATHS:
        raise ValueError(f"path must be one of {', '.join(PATHS)}, got {path!r}")
    noise_power = (
        np.square(audio, dtype=float).mean() / 10 ** (snr_db / 10) * sample_rate / 2 / NOISE_BANDWIDTH_HZ
    )
    padded = np.pad(audio.astype(np.float32), round(sample_rate / 2))
    analytic = signal.hilbert(padded, fft.next_fast_len(len(padded)))[: len(padded)]
    if fading := PATHS[path]:
        analytic = Watterson(*fading, sample_rate)(analytic, rng)
    heard = resampled(shifted(analytic, offset_hz / sample_rate), 1, 1 + clock_ppm * 1e-6).real
    return heard + math.sqrt(noise_power) * rng.standard_normal(len(heard), np.float32)


def through_room(
    audio: np.ndarray,
    sample_rate: float,
    rng: np.random.Generator,
    decay_s: float = 0.4,
    echo_db: float = -10,
) -> np.ndarray:
    """Add reverberation that falls by 60 dB in `decay_s`, and has `echo_db` of the direct sound's energy."""
    count = round(decay_s * sample_rate)
    response = rng.standard_normal(count) * np.logspace(0, -3, count)
    response *= 10 ** (echo_db / 20) / np.linalg.norm(response)
    return signal.oaconvolve(audio, np.r_[1, response]).astype(np.float32)
