"""DFT spreading: each analog value is shared among many symbols, as SoftCast does with a Hadamard matrix.

A sparse picture has a few values 20 to 40 dB above the rest, which an amplifier would cut off alike in every
burst. Spread symbols are nearly Gaussian, so clipping, impulses and fades reach all values as mild noise.
"""

from functools import cache

import numpy as np

from topolink import threads
from topolink.messages import Frame

from . import pilots
from .profile import ChannelProfile

_LONGEST_BLOCK = 2**16  # symbols; a longer one would spread further, and take more memory
_LEAST_GAIN = 1e-20


def spread_block(values: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """(n,) complex, of the same energy. The phases keep a regular pattern from gathering in one symbol."""
    return np.fft.fft(values * phases, norm="ortho")


def despread_block(symbols: np.ndarray, snr: np.ndarray, phases: np.ndarray) -> tuple[np.ndarray, float]:
    """From equalised symbols and the SNR of each: the unbiased MMSE estimate of the values, and its SNR."""
    error = 1 / (1 + snr)
    gain = max(float(np.mean(snr * error)), _LEAST_GAIN)
    values = np.fft.ifft(symbols * (snr * error / gain), norm="ortho") * phases.conj()
    return values, gain / float(error.mean())


def spread(values: np.ndarray) -> np.ndarray:
    """A burst's values, block by block."""
    symbols = np.empty_like(values)
    for block, phases in _blocks(len(values)):
        symbols[block] = spread_block(values[block], phases)
    return symbols


def despread(symbols: np.ndarray, snr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, value_snr = np.empty_like(symbols), np.empty_like(snr)
    for block, phases in _blocks(len(symbols)):
        values[block], value_snr[block] = despread_block(symbols[block], snr[block], phases)
    return values, value_snr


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


def _blocks(count: int) -> list[tuple[slice, np.ndarray]]:
    blocks = threads.spans(count, _LONGEST_BLOCK) if count else []
    return [(block, _chirp()[: block.stop - block.start]) for block in blocks]


@cache
def _chirp() -> np.ndarray:
    return pilots.sequence(_LONGEST_BLOCK, analog=False).astype(np.complex64)
