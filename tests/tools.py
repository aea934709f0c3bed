"""Programs besides Python that some tests drive, and the commands that the docs show."""

import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from topolink.components import Components
from topolink.harq.receiver import Receiver
from topolink.harq.transmitter import Transmitter
from topolink.radio.channel.meter import Meter
from topolink.settings import Settings, Weather
from topolink.sources import images
from topolink_evaluation.bench import ports

ROOT = Path(__file__).resolve().parents[1]


def need(what, found):
    """Skip without it, unless .ci/tools has promised it."""
    if not found:
        (pytest.fail if "TOPOLINK_TOOLS" in os.environ else pytest.skip)(f"needs {what}; see .ci/tools")
    return found


def program(name):
    return need(name, shutil.which(name))


def documented(page, language, containing):
    """The one code block of a page in docs/ that holds some text."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (block,) = (block for block in blocks if containing in block)
    return block


def ends(image, snr_db=10, **options):
    """A transmitter, a metered channel and a receiver for one picture."""
    picture, components = images.read(image), Components.of(Settings(**options))
    setup = components.set_up(picture)
    meter = Meter(setup, Weather(snr_db, 0), components.channel())
    return Transmitter(setup, components, picture), meter, Receiver(setup, components)


def free_ports(count=1):
    return ports.free_in_a_row(count, 20_000 + os.getpid() % 1000 * 10)


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout_s} s"
        time.sleep(0.05)
    return result


def gudhi_distances(original, received):
    """Each tile's feature distance, straight from its definition."""
    import gudhi

    def bars(tile):
        complex_ = gudhi.CubicalComplex(top_dimensional_cells=tile)
        complex_.compute_persistence()
        return complex_.persistence_intervals_in_dimension(0).clip(max=tile.max())

    pair = np.stack([original, received]).astype(float)
    distances = np.zeros([-(-side // 32) for side in original.shape[:2]])
    for row, column, channel, sign in np.ndindex(*distances.shape, 3, 2):
        tiles = pair[:, 32 * row : 32 * row + 32, 32 * column : 32 * column + 32, channel] * (1 - 2 * sign)
        distances[row, column] = max(distances[row, column], gudhi.bottleneck_distance(*map(bars, tiles), 0))
    return distances
