"""The whole link in one process: the same transmitter, channel and receiver that the services hold."""

from collections.abc import Callable

import numpy as np

from .harq.kit import Kit
from .harq.receiver import Receiver
from .harq.transmitter import Transmitter
from .messages import Round, Setup
from .models import Model
from .radio.channel import Channel
from .samples import sample
from .settings import Settings, Weather


def transfer(
    image: np.ndarray,
    settings: Settings,
    weather: Weather,
    kit: Kit,
    on_round: Callable[[Round], object] | None = None,
) -> tuple[np.ndarray, list[Round]]:
    """The picture delivered, and the record of each round."""
    setup = Setup("", "", image.shape[0], image.shape[1], settings)
    transmitter, channel, receiver = (
        Transmitter(setup, kit, image),
        Channel(setup, weather),
        Receiver(setup, kit),
    )
    while burst := transmitter.next():
        record = transmitter.hear(channel.carry_back(receiver.receive(channel.carry(burst))))
        if on_round:
            on_round(record)
    return receiver.reconstruction().image, transmitter.rounds


def warm_up(model: Model) -> None:
    """Load the networks and compiled kernels now, so that no transfer waits for them."""
    settings = Settings(target_psnr=30)
    transfer(sample(height=96, width=128), settings, Weather(seed=0), Kit.of(settings, model))
