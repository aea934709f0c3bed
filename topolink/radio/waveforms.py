"""The two ends of the physical layer for each waveform."""

from topolink.settings import OFDM

from .ofdm.phy import OfdmReceiver, OfdmTransmitter
from .phy import PhyReceiver, PhyTransmitter
from .profile import ChannelProfile


def transmitter(profile: ChannelProfile) -> PhyTransmitter:
    return (OfdmTransmitter if profile.waveform == OFDM else PhyTransmitter)(profile)


def receiver(profile: ChannelProfile, unit_power: bool) -> PhyReceiver:
    return (OfdmReceiver if profile.waveform == OFDM else PhyReceiver)(profile, unit_power)
