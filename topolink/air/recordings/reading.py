"""Recordings as blocks of samples, so that their length does not matter."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import soundfile

from topolink.air import defaults

from .formats import RAW, RECORDER, SIGMF, STREAM, Raw, format_of

if TYPE_CHECKING:
    from sigmf import SigMFFile

_BLOCK = 16_384  # samples
_MOST_CHANNELS = 64
_PIPE_BYTES = 1 << 20  # the most that Linux allows any user: 11 s of sound at 48 kHz


@dataclass(frozen=True)
class Recording:
    sample_rate: float
    channels: int
    is_complex: bool
    blocks: Iterator[np.ndarray]  # each (n, channels)
    bandwidth_hz: float | None = None  # of the signal, if the file states it


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each block, and each seek damages the next frames of an MP3."""
        return False


def from_array(samples: np.ndarray, sample_rate: float | None) -> Recording:
    """From (n,) or (n, channels), real or complex."""
    if sample_rate is None:
        raise ValueError("an array of samples needs a sample_rate")
    columns = samples[:, None] if samples.ndim == 1 else samples
    if columns.ndim != 2 or not 0 < columns.shape[1] <= _MOST_CHANNELS or samples.dtype.kind not in "iufc":
        raise ValueError(f"samples must be numbers in the shape (n,) or (n, channels), got {samples.shape}")
    blocks = (columns[start : start + _BLOCK] * 1.0 for start in range(0, len(columns), _BLOCK))
    return Recording(sample_rate, columns.shape[1], np.iscomplexobj(samples), blocks)


@contextmanager
def opened(path: Path, chosen_format: str | None, sample_rate: float | None) -> Iterator[Recording]:
    """A file, or standard input for `-`. A `sample_rate` replaces the one that a file states."""
    name = format_of(path, chosen_format)
    if name == SIGMF:
        yield _from_sigmf(path, sample_rate)
        return
    with _binary(path) as file:
        if raw := RAW.get(name):
            if sample_rate is None and not raw.is_complex:
                raise ValueError(f"{name} samples need a sample_rate")
            rate = defaults.SAMPLE_RATE if sample_rate is None else sample_rate
            yield Recording(rate, 1, raw.is_complex, _raw_blocks(file, raw))
            return
        try:
            sound = _Sound(file.fileno(), closefd=False)
        except soundfile.LibsndfileError as error:
            source = "the stream as WAV" if path == STREAM else f"{path} as WAV, FLAC, AIFF"
            raise ValueError(
                f"cannot read {source}, Ogg or MP3: {error.error_string.rstrip('.')}. "
                f"Convert it, or if it is raw, give its format: {', '.join(RAW)}"
            ) from None
        with sound:
            rate = sound.samplerate if sample_rate is None else sample_rate
            yield Recording(rate, sound.channels, False, _sound_blocks(sound))


def _binary(path: Path) -> AbstractContextManager[BinaryIO]:
    if path == STREAM:
        return nullcontext(_pipe())
    try:
        return path.open("rb")
    except OSError as error:
        raise type(error)(f"cannot read {path}: {error.strerror}") from None


def _pipe() -> BinaryIO:
    """Standard input, enlarged if possible, so that a recorder loses nothing while a picture is decoded."""
    if sys.stdin.isatty():
        raise ValueError("- reads samples from a pipe, but the input is a terminal")
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(sys.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return sys.stdin.buffer


def _raw_blocks(file: BinaryIO, raw: Raw) -> Iterator[np.ndarray]:
    while data := file.read(_BLOCK * raw.sample_bytes):
        yield raw.decode(data)[:, None]


def _sound_blocks(sound: soundfile.SoundFile) -> Iterator[np.ndarray]:
    try:
        while len(block := sound.read(_BLOCK, "float32", always_2d=True)):
            yield block
    except soundfile.LibsndfileError as error:
        warnings.warn(
            f"the recording is damaged, and was read up to there: {error.error_string}", stacklevel=1
        )


def _from_sigmf(path: Path, sample_rate: float | None) -> Recording:
    import sigmf

    if not path.is_file():
        raise FileNotFoundError(f"cannot read {path}: it is not a file")
    try:
        file = sigmf.fromfile(path, skip_checksum=True)
        first, count = file.read_samples(0, 1), file.sample_count
    except Exception as error:  # the library passes on whatever a damaged file causes
        raise ValueError(f"cannot read {path} as SigMF: {error}") from None
    if (rate := file.get_global_field("core:sample_rate") if sample_rate is None else sample_rate) is None:
        raise ValueError(f"{path} does not state its sample rate: give a sample_rate")
    blocks = (
        file.read_samples(start, min(_BLOCK, count - start)).reshape(-1, first.size)
        for start in range(0, count, _BLOCK)
    )
    return Recording(rate, first.size, np.iscomplexobj(first), blocks, _stated_bandwidth_hz(file))


def _stated_bandwidth_hz(file: "SigMFFile") -> float | None:
    """Only in a file of ours is the annotation known to mark this signal."""
    is_ours = file.get_global_field("core:recorder") == RECORDER
    edges = [each.get("core:freq_upper_edge") for each in file.get_annotations()]
    return 2 * edges[0] if is_ours and edges and isinstance(edges[0], int | float) else None
