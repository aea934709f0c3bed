"""The systems that are compared. Each turns a picture into sound, and sound into a picture of its size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sstv
from PIL import Image
from scipy import fft, signal

import topolink
from topolink.air import defaults
from topolink.air.header import LONGEST_SIDE
from topolink.radio.ofdm.cells import shifted

from .channels import RATE

_SSTV_BAND_HZ = (1000, 2500)  # its decoder has no filter of its own, and does not follow mistuning
_LEADER_HZ, _LEADER_WITHIN_S, _MOST_OFFSET_HZ = 1900, 2, 150


@dataclass(frozen=True)
class Topolink:
    min_snr_db: float = defaults.MIN_SNR_DB
    model: Any = None

    def transmit(self, image: np.ndarray) -> np.ndarray:
        return topolink.transmit(
            image, min_snr_db=self.min_snr_db, max_side=LONGEST_SIDE, sample_rate=RATE, model=self.model
        ).samples

    def receive(self, audio: np.ndarray, shape: tuple[int, int]) -> np.ndarray | None:
        heard = topolink.listen(audio, sample_rate=RATE, model=self.model)
        return next((each.image for each in heard if each.picture), None)


@dataclass(frozen=True)
class Sstv:
    """An upright picture is turned, and each is stretched to fill the frame. The decoder is told the mode."""

    mode: str

    def transmit(self, image: np.ndarray) -> np.ndarray:
        mode, lying = getattr(sstv.Mode, self.mode), np.rot90(image, len(image) > image.shape[1])
        frame = Image.fromarray(lying).resize((mode.image_width, mode.image_height), Image.Resampling.LANCZOS)
        return sstv.encode(frame, mode, RATE) / np.float32(2**16)

    def receive(self, audio: np.ndarray, shape: tuple[int, int]) -> np.ndarray | None:
        band = signal.butter(4, _SSTV_BAND_HZ, "band", fs=RATE, output="sos")
        tones = signal.sosfiltfilt(band, _retuned(audio))
        if not (frames := sstv.decode(tones / abs(tones).max(), RATE, mode=getattr(sstv.Mode, self.mode))):
            return None
        lying = frames[0].convert("RGB").resize((max(shape), min(shape)), Image.Resampling.LANCZOS)
        return np.rot90(np.asarray(lying), -(shape[0] > shape[1]))


def _retuned(audio: np.ndarray) -> np.ndarray:
    """With SSTV's leader tone moved back to its place, as desktop programs do."""
    frequencies, power = signal.welch(audio[: _LEADER_WITHIN_S * RATE], RATE, nperseg=RATE // 4, nfft=RATE)
    offset_hz = frequencies[(power * (abs(frequencies - _LEADER_HZ) < _MOST_OFFSET_HZ)).argmax()] - _LEADER_HZ
    analytic = signal.hilbert(audio, fft.next_fast_len(len(audio)))[: len(audio)]
    return shifted(analytic, -offset_hz / RATE).real


SYSTEMS: dict[str, Topolink | Sstv] = {
    "topolink": Topolink(),
    "topolink-9": Topolink(min_snr_db=9),
    "robot-36": Sstv("ROBOT_36"),
    "martin-2": Sstv("MARTIN_2"),
}
