"""The whole link in one process: the same transmitter, channel and receiver that the services hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import memory
from .components import Components
from .harq.receiver import Receiver
from .harq.transmitter import Transmitter
from .messages import Burst, Round
from .models import Model
from .radio.channel.meter import Meter
from .radio.modem import warm_up as modem
from .samples import sample
from .settings import Settings, Weather
from .sources.base import Source
from .sources.images import Picture


@dataclass(frozen=True)
class Exchange:
    """One round, as only an observer of the whole link sees it."""

    record: Round
    sent: Burst
    received: Burst
    receiver: Receiver


def transfer(
    source: Source,
    components: Components,
    weather: Weather,
    observe: Callable[[Exchange], object] = lambda exchange: None,
) -> tuple[Any, list[Round]]:
    """What the receiver delivers, or None if it is lost, and the record of each round."""
    setup = components.set_up(source)

    def expect(symbols: int) -> None:
        memory.WHOLE_LINK.check(setup.memory_in(memory.WHOLE_LINK, symbols))

    expect(0)
    meter, receiver = Meter(setup, weather, components.channel()), Receiver(setup, components)
    transmitter = Transmitter(setup, components, source, expect)
    while sent := transmitter.next():
        received = meter.carry(sent)
        record = transmitter.hear(meter.carry_back(receiver.receive(received)))
        observe(Exchange(record, sent, received, receiver))
    rounds = transmitter.rounds
    del transmitter  # its arrays would add to the receiver's, at their peak
    return receiver.deliver(), rounds


def warm_up(model: Model) -> None:
    """Load the networks and compiled kernels now, so that no transfer waits for them."""
    components = Components.of(Settings(target_psnr=30), model.or_usual)
    transfer(Picture(sample(height=96, width=128)), components, Weather(seed=0))
    modem.warm_up()
