"""`topolink.transmit`, `topolink.receive` and `topolink.listen`."""

import os
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from topolink import models
from topolink.api import PictureWarning
from topolink.radio.ofdm.numerology import PROFILES, WIDE
from topolink.sources import images

from . import defaults, transmitter
from .listener import Listener
from .receiver import Reception
from .recordings import formats, reading, writing
from .transmitter import Transmission

NOTHING = "no transmission was found in the recording"

type Place = str | os.PathLike[str]


def transmit(
    image: images.ImageLike,
    output: Place | None = None,
    *,
    seconds: float = defaults.SECONDS,
    callsign: str = "",
    min_snr_db: float = defaults.MIN_SNR_DB,
    max_side: int = defaults.MAX_SIDE,
    profile: str | None = None,
    format: str | None = None,
    sample_rate: float = defaults.SAMPLE_RATE,
    bandwidth_hz: float | None = None,
    model: Place | None = None,
) -> Transmission:
    """Turn a picture into samples for a sound card or an SDR.

    Args:
        image: Whatever `topolink.send` takes.
        output: A file, whose suffix sets the format and the profile, or `-` for standard output.
        seconds: The most air time. A small picture may take less.
        callsign: Up to 12 ASCII characters.
        min_snr_db: The weakest steady channel that the picture must survive; for audio, in 2,500 Hz.
        max_side: A picture with more pixels a side is reduced, with a `PictureWarning`.
        profile: `voice` for audio or `wide` for I and Q; by default that of the output, or else `voice`.
        format: In place of the output's suffix.
        sample_rate: In Hz.
        bandwidth_hz: Of the `wide` profile; by default three quarters of the sample rate.
        model: A model folder in place of the shipped one. The receiver needs the same.

    Raises:
        ValueError: An option or the image is not usable.
        OSError: A file cannot be read or written.
    """
    if profile not in (None, *PROFILES):
        raise ValueError(f"profile must be one of {', '.join(PROFILES)}, got {profile!r}")
    is_complex = profile == WIDE.name
    if output is not None:
        writing.check(Path(output), name := formats.format_of(Path(output), format))
        if profile and is_complex != formats.is_complex(name):
            raise ValueError(f"cannot write {output}: {name} does not hold the {profile} profile")
        is_complex = formats.is_complex(name)
    frontend = formats.frontend_for(is_complex, sample_rate, bandwidth_hz)
    picture = transmitter.reduced(images.read(image), max_side)
    transmission = transmitter.transmit(picture, frontend, models.load(model), seconds, min_snr_db, callsign)
    if output is not None:
        writing.write(transmission, Path(output), name)
    for note in picture.notes:
        warnings.warn(note, PictureWarning, stacklevel=2)
    return transmission


def listen(
    recording: Place | np.ndarray,
    *,
    sample_rate: float | None = None,
    format: str | None = None,
    bandwidth_hz: float | None = None,
    model: Place | None = None,
) -> Iterator[Reception]:
    """Yield each transmission in a recording as it ends, also one that gave no picture.

    Args:
        recording: A file, `-` for standard input, or (n,) or (n, channels) samples: real audio, or complex.
        sample_rate: In Hz, for an array or raw samples.
        format: In place of the file's suffix.
        bandwidth_hz: Of a `wide` signal; by default what our own SigMF file states, or 3/4 of the rate.
        model: The sender's model folder, if that was not the shipped one.

    Raises:
        ValueError: An option or the recording is not usable.
        OSError: The file cannot be read.
    """
    with (
        reading.opened(Path(recording), format, sample_rate)
        if isinstance(recording, str | os.PathLike)
        else nullcontext(reading.from_array(np.asarray(recording), sample_rate))
    ) as source:
        bandwidth_hz = source.bandwidth_hz if bandwidth_hz is None else bandwidth_hz
        frontend = formats.frontend_for(source.is_complex, source.sample_rate, bandwidth_hz)
        listener = Listener(frontend, models.load(model), source.channels)
        for block in source.blocks:
            yield from listener.feed(block)
        yield from listener.feed(np.zeros((0, source.channels)), last=True)


def receive(
    recording: Place | np.ndarray,
    output: Place | None = None,
    *,
    sample_rate: float | None = None,
    format: str | None = None,
    bandwidth_hz: float | None = None,
    model: Place | None = None,
) -> Reception:
    """The first picture in a recording, which is also saved as `output`. The rest is as for `listen`.

    Raises:
        ValueError: Also if the recording gives no picture; the message says why.
    """
    problem = NOTHING
    for heard in listen(
        recording, sample_rate=sample_rate, format=format, bandwidth_hz=bandwidth_hz, model=model
    ):
        if not heard.picture:
            problem = str(heard)
            continue
        if output is not None:
            images.save(heard.picture, Path(output))
        if heard.problem:
            warnings.warn(heard.problem, PictureWarning, stacklevel=2)
        return heard
    raise ValueError(problem)
