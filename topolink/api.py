"""`topolink.send`."""

import os
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .messages import LOST, Round
from .result import Result, Snapshot
from .settings import DEFAULT_TARGET_PSNR, PICTURE, Settings, Weather, split_options
from .signatures import with_link_options
from .sources import images

if TYPE_CHECKING:
    from .link import Exchange


class PictureWarning(UserWarning):
    """Part of a file was not sent, or the picture was lost. The result says the same."""


@with_link_options(PICTURE)
def send(
    image: images.ImageLike,
    *,
    output: str | os.PathLike[str] | images.Destination | None = None,
    via: str | None = None,
    model: str | os.PathLike[str] | None = None,
    on_round: Callable[[Round], object] | None = None,
    keep_rounds: bool = False,
    **options: Any,
) -> Result:
    """Send an image over the emulated channel.

    Args:
        image: A path, a file's bytes, a Pillow image, or anything with `__array__`: (H, W, 3 or 4) uint8,
            or (H, W) of any integer or float type.
        output: A file to save the picture in. The result's figures are then those of that file.
        via: A transmitter service's HOST:PORT; by default all runs in this process.
        model: A model folder in place of the shipped one.
        on_round: Called with each round's record as it ends.
        keep_rounds: Fill the result's `history` with each round's picture and symbols.
        **options: Those of `topolink send`, listed in docs/usage.md. `channel`, `codec`, `detector` and
            `harq` also take a part of your own: see docs/own-parts.md.

    Raises:
        ValueError: An option or the image is not usable.
        OSError: A file cannot be read or written, or a service cannot be reached (`ConnectionError`).
        MemoryError: The transfer needs more memory than this process may have.
    """
    settings, weather = split_options(**options)
    if via is not None and (model is not None or keep_rounds):
        raise ValueError(
            "the services hold their own model and symbols: via goes with neither model nor keep_rounds"
        )
    original = images.read(image)
    destination = images.Destination(Path(output)) if isinstance(output, str | os.PathLike) else output
    if destination:
        destination.check(original)
        settings = _allowing_for(destination, settings)
    started, history = time.perf_counter(), list[Snapshot]()

    def observe(exchange: "Exchange") -> None:
        if keep_rounds:
            history.append(_snapshot(original, exchange))
        if on_round:
            on_round(exchange.record)

    if via is not None:
        from .rpc import client

        received, rounds = client.transfer(via, original, settings, weather, on_round)
    else:
        received, rounds = _in_process(original, settings, weather, model, observe)
    seconds = time.perf_counter() - started
    if destination and received:
        received = destination.write(received)
    for note in (*original.notes, *[LOST] * (not received)):
        warnings.warn(note, PictureWarning, stacklevel=3)
    return replace(Result.of(original, received, rounds, int(weather.seed), seconds), history=history)


def _in_process(
    original: images.Picture, settings: Settings, weather: Weather, model: Any, observe: Any
) -> tuple[images.Picture | None, list[Round]]:
    from . import link, models  # a client of the services does not wait for numba
    from .components import Components

    components = Components.of(settings, partial(models.load, model), original.rgb)
    return link.transfer(original, components, weather, observe)


def _allowing_for(destination: images.Destination, settings: Settings) -> Settings:
    """Raise the target by what the file's format loses."""
    target = settings.target_psnr or (None if settings.ratio else DEFAULT_TARGET_PSNR)
    return replace(settings, target_psnr=target and destination.target_before_loss(target))


def _snapshot(original: images.Picture, exchange: "Exchange") -> Snapshot:
    picture, record, sent, received = (
        exchange.receiver.deliver(),
        exchange.record,
        exchange.sent.symbols,
        exchange.received.symbols,
    )
    if not picture:
        return Snapshot(record, None, None, None, sent, received)
    return Snapshot(
        record, picture.rgb, original.psnr_db(picture), original.feature_distance(picture), sent, received
    )
