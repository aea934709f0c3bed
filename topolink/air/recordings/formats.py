"""The formats of recordings, and the profile that each one implies."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topolink.radio.ofdm.frontend import Frontend

STREAM = Path("-")
SIGMF = "sigmf"
RECORDER = "topolink"  # as SigMF files name their maker


@dataclass(frozen=True)
class Raw:
    """Little-endian samples without a header. `zero` and `zero + scale` stand for 0 and 1."""

    dtype: str
    is_complex: bool
    scale: float = 1
    zero: float = 0

    @property
    def sample_bytes(self) -> int:
        return np.dtype(self.dtype).itemsize * (1 + self.is_complex)

    def encode(self, samples: np.ndarray) -> bytes:
        values = np.ascontiguousarray(samples).view(np.float32) * self.scale + self.zero
        return (values if self.scale == 1 else values.round()).astype(self.dtype).tobytes()

    def decode(self, data: bytes) -> np.ndarray:
        """(n,) float32 or complex64. Bytes that make no whole sample are left out."""
        whole = np.frombuffer(data[: len(data) - len(data) % self.sample_bytes], self.dtype)
        values = (whole.astype(np.float32) - self.zero) / self.scale
        return values.view(np.complex64) if self.is_complex else values


RAW = {
    "s16": Raw("<i2", False, 32768),
    "cf32": Raw("<f4", True),
    "ci16": Raw("<i2", True, 32768),
    "cu8": Raw("u1", True, 127.5, 127.5),
}
AUDIO = {  # those that are written, as libsndfile's format and subtype
    "wav": ("WAV", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "aiff": ("AIFF", "PCM_16"),
    "ogg": ("OGG", "VORBIS"),
    "opus": ("OGG", "OPUS"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
}
NAMES = (*AUDIO, *RAW, SIGMF)
_SUFFIXES = {"sigmf-data": SIGMF, "sigmf-meta": SIGMF, "cfile": "cf32", "cs16": "ci16", "aif": "aiff"}


def format_of(path: Path, chosen: str | None) -> str:
    """The one chosen, or else the file's suffix, which need not be in `NAMES`. A stream is WAV."""
    if chosen not in (None, *AUDIO, *RAW):
        raise ValueError(f"format must be one of {', '.join((*AUDIO, *RAW))}, got {chosen!r}")
    suffix = "wav" if path == STREAM else path.suffix.lower().removeprefix(".")
    return chosen or _SUFFIXES.get(suffix, suffix)


def is_complex(name: str) -> bool:
    return name == SIGMF or (name in RAW and RAW[name].is_complex)


def frontend_for(is_complex: bool, sample_rate: float, bandwidth_hz: float | None) -> Frontend:
    if is_complex:
        return Frontend.wide(sample_rate, bandwidth_hz)
    if bandwidth_hz is not None:
        raise ValueError("bandwidth_hz is for I and Q samples; audio is always 2,400 Hz wide")
    return Frontend.voice(sample_rate)
