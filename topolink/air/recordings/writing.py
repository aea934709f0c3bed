"""A transmission as a file or a stream."""

import io
import sys
import tempfile
from pathlib import Path

import soundfile

from topolink.air.transmitter import Transmission
from topolink.files import check_writable, write_whole

from .formats import AUDIO, NAMES, RAW, RECORDER, SIGMF, STREAM


def check(path: Path, name: str) -> None:
    """Refuse now what `write` would refuse after the work."""
    if name not in NAMES:
        raise ValueError(
            f"cannot write {path}: end its name in one of .{', .'.join(NAMES)}, or give a format"
        )
    if path == STREAM and sys.stdout.isatty():
        raise ValueError("- writes samples to a pipe, but the output is a terminal")
    for each in () if path == STREAM else _sigmf_pair(path) or [path]:
        check_writable(each)


def write(transmission: Transmission, path: Path, name: str) -> None:
    if name == SIGMF:
        _write_sigmf(transmission, path)
    elif path == STREAM:
        sys.stdout.buffer.write(encode(transmission, name))
        sys.stdout.buffer.flush()
    else:
        write_whole(path, encode(transmission, name))


def encode(transmission: Transmission, name: str) -> bytes:
    """The bytes of an audio file, or raw samples."""
    if name in RAW:
        return RAW[name].encode(transmission.samples)
    file, (container, subtype), rate = io.BytesIO(), AUDIO[name], transmission.sample_rate
    if rate % 1:
        raise ValueError(f"an audio file needs a whole sample rate, got {rate}")
    try:
        with soundfile.SoundFile(file, "w", int(rate), 1, subtype, format=container) as sound:
            for start in range(0, len(transmission.samples), int(rate)):  # Vorbis overflows its stack on more
                sound.write(transmission.samples[start : start + int(rate)])
    except soundfile.LibsndfileError as error:
        raise ValueError(f"cannot write {name} at {rate:g} samples a second: {error.error_string}") from None
    return file.getvalue()


def _sigmf_pair(path: Path) -> list[Path]:
    """The data and the metadata file, if the path names one of the two."""
    suffixes = (".sigmf-data", ".sigmf-meta")
    return [path.with_suffix(suffix) for suffix in suffixes if path.suffix.lower() in suffixes]


def _write_sigmf(transmission: Transmission, path: Path) -> None:
    import sigmf

    data, edge_hz = RAW["cf32"].encode(transmission.samples), transmission.frontend.bandwidth_hz / 2
    about = {"datatype": "cf32_le", "sample_rate": transmission.sample_rate, "recorder": RECORDER}
    about |= {"description": str(transmission), "author": transmission.callsign}
    file = sigmf.SigMFFile(global_info={f"core:{key}": value for key, value in about.items() if value})
    file.set_data_file(data_buffer=io.BytesIO(data))
    file.add_capture(0)
    edges = {"core:freq_lower_edge": -edge_hz, "core:freq_upper_edge": edge_hz}
    file.add_annotation(0, len(transmission.samples), edges)
    if pair := _sigmf_pair(path):
        write_whole(pair[0], data)
        write_whole(pair[1], file.dumps().encode() + b"\n")
    else:
        with tempfile.TemporaryDirectory() as folder:
            file.archive(archive := Path(folder, path.name).with_suffix(".sigmf"))
            write_whole(path, archive.read_bytes())
