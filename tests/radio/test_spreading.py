import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolink.messages import Burst, ChannelState
from topolink.radio import spreading
from topolink.radio.channel import complex_gaussian
from topolink.radio.channel.chain import Chain, ChannelModel
from topolink.radio.phy import PhyReceiver, PhyTransmitter
from topolink.radio.profile import ChannelProfile
from topolink.settings import Settings, Weather


@given(st.integers(0, 300) | st.sampled_from([2**16, 2**16 + 1, 140_001]))
def test_despreading_gives_the_values_back(count):
    values = complex_gaussian(count, 1, np.random.default_rng(count))
    symbols = spreading.spread(values)
    assert np.vdot(symbols, symbols).real == pytest.approx(np.vdot(values, values).real, rel=1e-3)
    assert np.allclose(spreading.despread(symbols, np.ones(count))[0], values, atol=1e-4)


@pytest.mark.parametrize("period", [1, 2, 7, 64, 5000])
def test_neither_a_spike_nor_a_regular_pattern_leaves_a_peak(period):
    powers = abs(spreading.spread((np.arange(5000) % period == 0).astype(np.complex64))) ** 2
    assert powers.max() < 12 * powers.mean()


@pytest.mark.parametrize("channel", ["awgn", "clip(1)", "impulses", "jammer", "rayleigh"])
def test_spread_values_arrive_unbiased_and_at_the_snr_that_the_receiver_reckons(channel):
    values = complex_gaussian(60_000, 0.5, np.random.default_rng(0))
    values[1234] = 60
    model = ChannelModel.of(channel)
    profile = replace(model.profile(Settings()), spread=True)
    sender, receiver = PhyTransmitter(profile), PhyReceiver(profile, False)
    sender.load(b"", 0, pilot_boost=6)
    burst = sender.transmit(0, 0, values, 10, sys.maxsize)
    receiver.receive(replace(burst, symbols=Chain(model, profile.slot, Weather(10, 1))(burst.symbols)))
    (heard,) = receiver.segments()
    assert abs(heard.symbols[1234] - 60) < 3
    assert np.mean(abs(heard.symbols - values) ** 2 * heard.snr) == pytest.approx(1, abs=0.25)


def test_a_repeat_fills_the_fades_of_the_first_copy():
    values = complex_gaussian(1000, 1, np.random.default_rng(0))
    profile = ChannelProfile(fading=True, slot=1, perfect_csi=True, spread=True)
    burst, receiver = (
        PhyTransmitter(profile).transmit(0, 0, values, 10, sys.maxsize),
        PhyReceiver(profile, True),
    )
    for parity in (0, 1):
        gains = (np.arange(len(burst.symbols)) % 2 == parity).astype(np.complex64)
        receiver.receive(Burst(burst.frame, burst.symbols * gains, ChannelState(gains, 0.01)))
    first, second = receiver.segments()
    assert np.allclose(first.symbols, values, rtol=0.05, atol=1e-4)
    assert first.snr + second.snr == pytest.approx(100, rel=1e-3)
