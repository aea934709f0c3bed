"""Training through any channel: its effect on a real burst, as noise that the gradient passes by."""

import math
import sys
from dataclasses import replace

import numpy as np

from topolink.radio.channel.chain import Chain, ChannelModel
from topolink.radio.phy import PhyReceiver, PhyTransmitter
from topolink.radio.profile import ChannelProfile
from topolink.settings import Settings, Weather


def profile_of(channel: str, snr_db: float) -> ChannelProfile:
    return replace(ChannelModel.of(channel).profile(Settings(expected_snr_db=snr_db)), spread=True)


def probe(
    channel: str, snr_db: float, values: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Send (n,) real values with their pilots.

    Returns:
        Each one's linear SNR as the receiver takes it, and its error in units of the deviation implied.
    """
    profile, weather = profile_of(channel, snr_db), Weather(snr_db, int(rng.integers(2**32)))
    reals = np.pad(values, (0, len(values) % 2)).astype(np.float32)
    symbols = (reals / np.float32(math.sqrt(2 * np.square(reals).mean()) or 1)).view(np.complex64)
    burst, receiver = (
        PhyTransmitter(profile).transmit(0, 0, symbols, 0, sys.maxsize),
        PhyReceiver(profile, False),
    )
    receiver.receive(
        replace(burst, symbols=Chain(ChannelModel.of(channel), profile.slot, weather)(burst.symbols))
    )
    (segment,) = receiver.segments()
    snr = segment.snr.repeat(2)[: len(values)]
    return snr, (segment.symbols - symbols).view(np.float32)[: len(values)] * np.sqrt(2 * snr)
