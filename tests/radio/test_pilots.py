import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topolink
from tests.radio.test_channel import channel
from topolink.messages import Burst, Frame
from topolink.radio.channel import complex_gaussian
from topolink.radio.channel.chain import ChannelModel
from topolink.radio.equaliser import Equaliser
from topolink.radio.pilots import Layout, assemble
from topolink.radio.profile import ChannelProfile
from topolink.samples import sample
from topolink.settings import Settings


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
    profile = ChannelModel.of(settings.channel).profile(settings)
    layout = Layout.of(profile, 40 if profile.estimates_fades else 4000)
    sent = assemble(data, layout)
    assert np.mean(abs(sent) ** 2) == pytest.approx(1, abs=1e-4)

    equaliser = Equaliser(profile)
    heard = equaliser.equalise(channel(snr_db, **options).carry(Burst(Frame(0, layout.pilots), sent)))
    assert equaliser.snr_db == pytest.approx(snr_db, abs=0.4)
    errors = abs(heard.symbols - data) ** 2 * heard.weight / equaliser.noise_power
    assert errors.mean() == pytest.approx(1, rel=0.1)


def test_one_deep_fade_is_not_taken_for_a_low_snr():
    noise = complex_gaussian(40, 0.1, np.random.default_rng(0))
    equaliser = Equaliser(ChannelProfile(fading=True))
    equaliser.equalise(Burst(Frame(0, 40), noise))
    assert equaliser.snr_db == pytest.approx(10, abs=1.5)


def test_a_fade_of_zero_gives_no_weight_and_no_nan():
    equaliser = Equaliser(ChannelProfile(fading=True, slot=64))
    heard = equaliser.equalise(Burst(Frame(0, 8), np.zeros(128, np.complex64)))
    assert not heard.weight.any()
    assert np.isfinite(heard.symbols).all()


@pytest.mark.parametrize("offset", [1e-4, -1e-3])
def test_a_carrier_offset_is_found_and_costs_little(offset):
    def turning(symbols, rng):
        return symbols * np.exp(1j * offset * np.arange(len(symbols))) + complex_gaussian(
            len(symbols), 0.1, rng
        )

    image = sample("shapes", 256, 384) // 2 + sample(height=256, width=384) // 2
    turned, plain = (topolink.send(image, ratio="1/12", channel=each, seed=0) for each in (turning, "awgn"))
    assert turned.psnr_db > plain.psnr_db - 0.6
