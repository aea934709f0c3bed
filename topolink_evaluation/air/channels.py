"""What happens to the sound on its way. Each channel ends in noise at the condition's SNR."""

import io
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import soundfile
import soxr

from topolink.radio.channel.audio import through_radio, through_room

RATE = 48_000  # the SSTV decoder is at its best here
_OFFSET_HZ, _CLOCK_PPM = 100, 200
_DROPS, _DROP_SAMPLES = 3, (16, 4096)
_DROPOUT_S, _WHISTLE_DB, _KEPT_SHARE = 2, -9, 0.75

type Damage = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Channel:
    damage: Damage = lambda audio, rng: audio
    path: str = "steady"
    mistuned: bool = True  # and with a clock error
    needs: str | None = None  # a program

    @property
    def is_available(self) -> bool:
        return not self.needs or bool(shutil.which(self.needs))

    def __call__(self, audio: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
        offsets = rng.choice([-1, 1], 2) * (_OFFSET_HZ, _CLOCK_PPM) * self.mistuned
        damaged = self.damage(audio, rng)
        snr_db += 10 * np.log10(np.square(damaged).mean() / np.square(audio).mean())  # against what was sent
        return through_radio(damaged, RATE, snr_db, rng, self.path, *offsets)


def _drops(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    low, high = np.log(_DROP_SAMPLES)
    for count in np.exp(rng.uniform(low, high, _DROPS)).astype(int):
        audio = np.delete(audio, rng.integers(len(audio) - count) + np.arange(count))
    return audio


def _dropout(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    since = np.arange(len(audio)) - rng.integers(max(1, len(audio) - _DROPOUT_S * RATE))
    return audio * ((since < 0) | (since >= _DROPOUT_S * RATE))


def _whistle(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    amplitude = audio.std() * 2**0.5 * 10 ** (_WHISTLE_DB / 20)
    return audio + amplitude * np.sin(2 * np.pi * rng.uniform(400, 2600) / RATE * np.arange(len(audio)))


def _compressed(encoder: str, container: str, audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    command = f"ffmpeg -v error -f f32le -ar {RATE} -i - -c:a {encoder} -b:a 32k -f {container} -"
    file = subprocess.run(command.split(), input=audio.astype("<f4").tobytes(), capture_output=True)
    if file.returncode:
        raise OSError(f"ffmpeg cannot encode with {encoder}: {file.stderr.decode(errors='replace')}")
    return soxr.resample(*soundfile.read(io.BytesIO(file.stdout)), RATE)


CHANNELS = {
    "tuned": Channel(mistuned=False),
    "steady": Channel(),
    "good": Channel(path="good"),
    "moderate": Channel(path="moderate"),
    "poor": Channel(path="poor"),
    "drops": Channel(_drops),
    "dropout": Channel(_dropout),
    "whistle": Channel(_whistle),
    "cut": Channel(lambda audio, rng: audio[: round(_KEPT_SHARE * len(audio))]),
    "room": Channel(lambda audio, rng: through_room(audio, RATE, rng), mistuned=False),
    "live-room": Channel(lambda audio, rng: through_room(audio, RATE, rng, echo_db=0)),
    "opus": Channel(partial(_compressed, "libopus", "ogg"), mistuned=False, needs="ffmpeg"),
    "mp3": Channel(partial(_compressed, "libmp3lame", "mp3"), mistuned=False, needs="ffmpeg"),
}
