"""Sound as the rows of a waterfall."""

import numpy as np

from topolink.sources import images

_ROWS_PER_S, _BINS = 8, 375  # which reach 3,000 Hz
_FLOOR_DB, _RANGE_DB = -90, 65  # of a bin's power, against full scale
_PALETTE = np.array([(8, 10, 24), (46, 44, 140), (190, 60, 130), (255, 170, 70), (255, 250, 220)])


def draw(audio: np.ndarray, sample_rate: float) -> bytes | None:
    """A PNG with the latest row on top; None if the sound is too short for one."""
    size = round(sample_rate / _ROWS_PER_S)
    if len(audio) < size:
        return None
    frames = audio[: len(audio) // size * size].reshape(-1, size)[::-1] * np.hanning(size)
    power_db = 20 * np.log10(abs(np.fft.rfft(frames, norm="forward")[:, :_BINS]) + 1e-12)
    places = (power_db - _FLOOR_DB) / _RANGE_DB * (len(_PALETTE) - 1)
    colours = [np.interp(places, range(len(_PALETTE)), channel) for channel in _PALETTE.T]
    return images.encode(np.stack(colours, -1).astype(np.uint8))
