"""DFT spreading: each analog value is shared among many symbols, as SoftCast does with a Hadamard matrix.

A sparse picture has a few values 20 to 40 dB above the rest, which an amplifier would cut off alike in every
burst. Spread symbols are nearly Gaussian, so clipping, impulses and fades reach all values as mild noise.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from topolink.messages import Frame

from . import pilots
from .profile import ChannelProfile

_LONGEST_BLOCK = 2**16  # symbols; a longer one would spread further, and take more memory
_LEAST_GAIN = 1e-20


def spread(values: np.ndarray) -> np.ndarray:
    """(n,) complex64, of the same energy."""
    symbols = np.empty_like(values)
    for block in _blocks(len(values)):
        symbols[block] = np.fft.fft(values[block] * _chirp()[: block.stop - block.start], norm="ortho")
    return symbols


def despread(symbols: np.ndarray) -> np.ndarray:
    values = np.empty_like(symbols)
    for block in _blocks(len(symbols)):
        values[block] = (
            np.fft.ifft(symbols[block], norm="ortho") * _chirp()[: block.stop - block.start].conj()
        )
    return values


def despread_faded(copies: np.ndarray, snr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unbiased MMSE estimate of the values, and its SNR.

    Args:
        copies: (copies, n) complex64, the symbols of a burst and of its repeats, freed of their gains.
        snr: (copies, n) float32, of each.
    """
    error = 1 / (1 + snr.sum(0))
    symbols, gains, left = (copies * (snr * error)).sum(0), snr.sum(0) * error, np.empty_like(error)
    for block in _blocks(len(symbols)):
        gain = max(gains[block].mean(), _LEAST_GAIN)
        symbols[block], left[block] = symbols[block] / gain, gain / error[block].mean()
    return despread(symbols), left


def takes_pilots(profile: ChannelProfile, frame: Frame) -> bool:
    """Whether a burst's pilots are spread with its values, and so meet the same distortion and interference.

    They stay in place where the gain varies within a burst, and before the first bits, which need its phase.
    """
    opens_message = frame.digital and not frame.digital_start
    return (
        profile.spread and frame.analog > 0 and not (profile.fading or profile.perfect_csi or opens_message)
    )


def pilots_and_analog(frame: Frame) -> np.ndarray:
    """Which symbols those are, in a burst whose pilots all come first."""
    return np.repeat([True, False, True], [frame.pilots, frame.digital, frame.analog])


def _blocks(count: int) -> list[slice]:
    blocks = -(-count // _LONGEST_BLOCK)
    return [slice(*ends) for ends in pairwise(count * each // max(1, blocks) for each in range(blocks + 1))]


@cache
def _chirp() -> np.ndarray:
    """Phases that keep a regular pattern of values from gathering in one symbol."""
    return pilots.sequence(_LONGEST_BLOCK, analog=False).astype(np.complex64)
