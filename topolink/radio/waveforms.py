"""The two ends of the physical layer for each waveform. OFDM loads on demand, since its imports are slow."""

from topolink.settings import OFDM

from .phy import PhyReceiver, PhyTransmitter
from .profile import ChannelProfile


def transmitter(profile: ChannelProfile) -> PhyTransmitter:
    if profile.waveform != OFDM:
        return PhyTransmitter(profile)
    from .ofdm.phy import OfdmTransmitter

    return OfdmTransmitter(profile)


def receiver(profile: ChannelProfile, unit_power: bool) -> PhyReceiver:
    if profile.waveform != OFDM:
        return PhyReceiver(profile, unit_power)
    from .ofdm.phy import OfdmReceiver

    return OfdmReceiver(profile, unit_power)
