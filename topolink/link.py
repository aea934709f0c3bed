"""The whole link in one process: the same transmitter, channel and receiver that the services hold."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from . import memory
from .harq.kit import Kit
from .harq.receiver import Receiver
from .harq.transmitter import Transmitter
from .images import Picture
from .images.scale import Scale
from .messages import Round, Setup
from .models import Model
from .radio.modem import ordered_statistics
from .samples import sample
from .settings import Settings, Weather
from .simplicial.damage import channel_for


def transfer(
    picture: Picture,
    settings: Settings,
    weather: Weather,
    kit: Kit,
    on_round: Callable[[Round], object] | None = None,
) -> tuple[Picture | None, list[Round]]:
    """The picture delivered, or None if it was lost, and the record of each round."""
    height, width, _ = picture.rgb.shape
    setup = Setup("", "", height, width, settings, pixel_format=picture.pixel_format)
    receiver, rounds = run(setup, weather, kit, picture.rgb, on_round, picture.scale)
    return receiver.picture(), rounds


def run(
    setup: Setup,
    weather: Weather,
    kit: Kit,
    payload: Any,
    on_round: Callable[[Round], object] | None = None,
    scale: Scale | None = None,
) -> tuple[Receiver, list[Round]]:
    """Send an image or a complex: the receiver as the last round leaves it, and the record of each round."""

    def expect(symbols: int) -> None:
        memory.WHOLE_LINK.check(setup.memory_in(memory.WHOLE_LINK, symbols))

    expect(0)
    channel, receiver = channel_for(setup, weather), Receiver(setup, kit)
    with closing(Transmitter(setup, kit, payload, scale, expect)) as transmitter:
        while burst := transmitter.next():
            record = transmitter.hear(channel.carry_back(receiver.receive(channel.carry(burst))))
            if on_round:
                on_round(record)
    return receiver, transmitter.rounds


def warm_up(model: Model) -> None:
    """Load the networks and compiled kernels now, so that no transfer waits for them."""
    settings = Settings(target_psnr=30)
    kit = Kit.of(settings, model.or_usual("default"))
    transfer(Picture(sample(height=96, width=128)), settings, Weather(seed=0), kit)
    transfer(Picture(sample(height=8, width=8)), settings, Weather(0, seed=0), kit)  # whose bits fail
    ordered_statistics.warm_up()
