import numpy as np
import pytest
from scipy import stats

from topolink.components import Components
from topolink.messages import Burst, Feedback, Frame
from topolink.radio.channel.meter import Meter
from topolink.settings import Settings, Weather
from topolink.sources import images

COUNT = 200_000


def channel(snr_db=10.0, seed=0, **settings):
    components = Components.of(Settings(**settings))
    setup = components.set_up(images.read(np.zeros((512, 512, 3), np.uint8)))
    return Meter(setup, Weather(snr_db, seed), components.channel())


def ones(count=COUNT):
    return Burst(Frame(0, 4), np.ones(count, np.complex64))


@pytest.mark.parametrize("snr_db", [-5, 0, 10, 25])
def test_noise_is_circular_gaussian_with_the_power_that_the_snr_defines(snr_db):
    noise, power = channel(snr_db).carry(ones()).symbols - 1, 10 ** (-snr_db / 10)
    assert np.mean(abs(noise) ** 2) == pytest.approx(power, rel=0.01)
    for axis in (noise.real, noise.imag):
        assert stats.kstest(axis / np.sqrt(power / 2), "norm").pvalue > 0.001
    assert abs(np.mean(noise**2)) < 0.01 * power
    assert abs(np.mean(noise[1:] * noise[:-1].conj())) < 0.01 * power


def test_rayleigh_gains_have_exponential_power_of_mean_one_and_uniform_phase():
    gains = channel(120, channel="rayleigh", slot=8).carry(ones(400_000)).symbols[::8]
    assert np.mean(abs(gains) ** 2) == pytest.approx(1, rel=0.02)
    assert stats.kstest(abs(gains) ** 2, "expon").pvalue > 0.001
    assert stats.kstest(np.angle(gains), "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.001
    assert abs(np.mean(gains[1:] * gains[:-1].conj())) < 0.02


def test_a_gain_holds_for_a_slot_and_each_burst_starts_a_new_one():
    faded = channel(120, channel="rayleigh")
    heard = np.concatenate([faded.carry(ones(count)).symbols for count in (5000, 4200)])
    assert (np.flatnonzero(abs(np.diff(heard)) > 1e-3) + 1).tolist() == [4096, 5000, 9096]


def test_the_snr_of_a_fading_channel_is_defined_before_the_fade():
    heard = channel(3, channel="rayleigh", slot=1, perfect_csi=True).carry(ones())
    assert np.mean(abs(heard.symbols - heard.state.gains) ** 2) == pytest.approx(10**-0.3, rel=0.01)


def test_the_channel_state_is_kept_secret_unless_perfect_csi_is_asked_for():
    assert channel(channel="rayleigh").carry(ones(10)).state is None


def test_a_seed_fixes_the_noise():
    first, again, other = (channel(seed=seed).carry(ones(100)).symbols for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_the_meter_counts_every_symbol_whatever_the_receiver_says():
    meter = channel()
    for count in (7, 1000, 31):
        meter.carry(ones(count))
    assert meter.carry_back(Feedback(True, 10, channel_uses=1)).channel_uses == 1038


@pytest.mark.parametrize("value", [1.01, np.nan, np.inf])
def test_a_burst_above_the_power_limit_is_refused(value):
    with pytest.raises(ValueError, match="mean power"):
        channel().carry(Burst(Frame(0, 4), np.full(10, value, np.complex64)))


def test_the_budget_cannot_be_overrun():
    meter = channel(ratio="1/96")
    meter.carry(ones(8192))
    with pytest.raises(ValueError, match="budget of 8,192"):
        meter.carry(ones(1))
