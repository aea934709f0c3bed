"""What the benchmark times in Python. Each job prepares its input, and returns the call to time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import topolink
from topolink.radio.channel import complex_gaussian
from topolink.samples import as_jpeg
from topolink.sources import images
from topolink.tda.feature_distance import feature_distance

type Job = Callable[[Path], Callable[[], object]]

RATIO, SEED = "1/16", 1


def _send(path: Path, **options: Any) -> Callable[[], object]:
    return partial(topolink.send, images.load(path), seed=SEED, **options)


def _own_channel(symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return symbols + complex_gaussian(len(symbols), 0.1, rng)


def _measure(metric: Callable[[np.ndarray, np.ndarray], float], path: Path) -> Callable[[], object]:
    return partial(metric, image := images.load(path), as_jpeg(image, 50))


def _lpips(path: Path) -> Callable[[], object]:
    from topolink_evaluation.link import perceptual

    return _measure(partial(perceptual.measure, metric=perceptual.untrained()), path)


def _receive(path: Path) -> Callable[[], object]:
    topolink.transmit(path, recording := path.with_suffix(".wav"))
    return partial(topolink.receive, recording)


PICTURE_JOBS: dict[str, Job] = {
    "fixed ratio": partial(_send, ratio=RATIO),
    "to 32 dB": partial(_send, keep_features="off"),
    "to 32 dB with features": _send,
    "own channel": partial(_send, ratio=RATIO, channel=_own_channel),
    "OFDM link": partial(_send, keep_features="off", waveform="ofdm"),
    "transmit": lambda path: partial(topolink.transmit, images.load(path), path.with_suffix(".wav")),
    "receive": _receive,
    "feature distance": partial(_measure, feature_distance),
    "LPIPS": _lpips,
}
TABLE_JOBS: dict[str, Job] = {
    "exact": lambda path: partial(topolink.send_complex, path, seed=SEED),
    "half distorted": lambda path: partial(topolink.send_complex, path, distorted=0.5, seed=SEED),
}
