import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolink.messages import Burst, Frame, Setup
from topolink.radio.channel import Channel, complex_gaussian
from topolink.radio.pilots import Equaliser, Layout, assemble
from topolink.settings import Settings, Weather


@given(st.integers(2, 20), st.none() | st.integers(21, 200), st.integers(0, 3000))
def test_a_layout_fills_a_length_as_far_as_it_can_and_no_further(pilots, slot, length):
    layout = Layout(pilots, slot)
    room = layout.room(length)
    assert layout.length(room + 1) > length
    assert room == 0 or layout.length(room) <= length
    assert (~layout.is_pilot(layout.length(room))).sum() == room


@pytest.mark.parametrize(
    "options",
    [{}, {"channel": "rayleigh", "slot": 512}, {"channel": "rayleigh", "slot": 1, "perfect_csi": True}],
    ids=str,
)
@pytest.mark.parametrize("snr_db", [3, 20])
def test_pilots_reveal_the_noise_the_gains_and_the_scale(options, snr_db):
    settings, data = Settings(**options), complex_gaussian(100_000, 1.4, np.random.default_rng(0))
    layout = Layout.of(settings, 40 if settings.estimates_fades else 4000)
    sent = assemble(data, layout)
    assert np.mean(abs(sent) ** 2) == pytest.approx(1, abs=1e-4)

    channel, equaliser = Channel(Setup("", "", 512, 512, settings), Weather(snr_db, 0)), Equaliser(settings)
    heard = equaliser.equalise(channel.carry(Burst(Frame(0, layout.pilots), sent)))
    assert equaliser.noise_power == pytest.approx(10 ** (-snr_db / 10), rel=0.06)
    errors = abs(heard.symbols - data) ** 2 * heard.weight / equaliser.noise_power
    assert errors.mean() == pytest.approx(1, rel=0.1)


def test_a_fade_of_zero_gives_no_weight_and_no_nan():
    equaliser = Equaliser(Settings(channel="rayleigh", slot=64))
    heard = equaliser.equalise(Burst(Frame(0, 8), np.zeros(128, np.complex64)))
    assert not heard.weight.any()
    assert np.isfinite(heard.symbols).all()
