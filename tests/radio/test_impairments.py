"""Each built-in impairment against its theory."""

import numpy as np
import pytest
from scipy import special, stats

import topolink
from topolink.radio.channel import complex_gaussian
from topolink.radio.channel.base import Impairment
from topolink.radio.channel.chain import Chain, ChannelModel
from topolink.samples import sample
from topolink.settings import Weather


def chain(words, slot=1, seed=0):
    return Chain(ChannelModel.of(words), slot, Weather(120, seed))


def ones(count):
    return np.ones(count, np.complex64)


@pytest.mark.parametrize("k_db", [0, 6, 15])
def test_rician_gains_follow_rices_distribution_with_mean_power_one(k_db):
    sizes, k = abs(chain(f"rician(k_db={k_db})")(ones(20_000))), 10 ** (k_db / 10)
    assert stats.kstest(sizes, stats.rice(np.sqrt(2 * k), scale=np.sqrt(0.5 / (1 + k))).cdf).pvalue > 0.001


def test_doppler_fading_has_the_autocorrelation_of_jakes_and_exponential_power():
    gains = np.stack([chain("rayleigh(doppler=2e-3)", seed=seed)(ones(20_000)) for seed in range(40)])
    for lag in (0, 50, 100, 191, 300, 500):
        measured = np.mean(gains[:, lag:] * gains[:, : gains.shape[1] - lag].conj())
        assert measured == pytest.approx(special.j0(2 * np.pi * 2e-3 * lag), abs=0.05)
    assert stats.kstest(abs(gains[:, ::1000].ravel()) ** 2, "expon").pvalue > 0.001


@pytest.mark.parametrize("words", ["rayleigh(doppler=1e-4)", "rician(3, 1e-5)", "jammer(power_db=20)"])
def test_time_runs_on_from_burst_to_burst(words):
    pieces, whole = chain(words), chain(words)(ones(6000))
    joined = np.concatenate([pieces(ones(count)) for count in (10, 2345, 3645)])
    assert np.allclose(joined, whole, atol=1e-4)


@pytest.mark.parametrize("level", [0.5, 1, 2])
def test_clipping_has_bussgangs_gain(level):
    sent = complex_gaussian(200_000, 1, np.random.default_rng(0))
    heard = chain(f"clip({level})")(sent)
    gain = 1 - np.exp(-(level**2)) + np.sqrt(np.pi) / 2 * level * special.erfc(level)
    assert np.vdot(sent, heard) / np.vdot(sent, sent) == pytest.approx(gain, abs=0.005)
    assert abs(heard).max() == pytest.approx(level, abs=1e-4)


@pytest.mark.parametrize(("words", "runs"), [("impulses(0.05, 7)", 19_000), ("jammer(0.05, 7, 400)", 1000)])
def test_interference_has_its_share_its_power_and_its_rhythm(words, runs):
    added = chain(words)(ones(400_000)) - 1
    hit = abs(added) > 1e-4
    assert hit.mean() == pytest.approx(0.05, rel=0.03)
    assert np.mean(abs(added[hit]) ** 2) == pytest.approx(10**0.7, rel=0.03)
    assert np.count_nonzero(hit[1:] > hit[:-1]) == pytest.approx(runs, rel=0.03)


def test_a_chain_clips_before_it_fades_however_it_is_written():
    first, second = (chain(words)(ones(5000)) for words in ("clip(0.5)+rayleigh", "rayleigh clip(level=0.5)"))
    assert np.array_equal(first, second)
    assert np.mean(abs(first) ** 2) == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize("perfect_csi", [False, True])
def test_a_chain_gives_the_same_pixels_through_the_services(services, perfect_csi):
    options = {
        "channel": "clip(2)+rician(6,1e-4)+impulses(0.001)+jammer(0.05,-10)",
        "perfect_csi": perfect_csi,
    }
    near, far = (
        topolink.send(sample(height=96, width=128), ratio="1/8", seed=0, via=via, **options)
        for via in (None, services.transmitter)
    )
    assert np.array_equal(near.image, far.image)
    assert near.psnr_db > 28


def test_an_impairment_that_works_in_place_leaves_the_burst_for_its_repeat():
    class Halving(Impairment):
        def __call__(self, symbols, rng):
            symbols /= 2
            return symbols

    sent = np.ones(8, np.complex64)
    assert np.allclose(chain(Halving)(sent), 0.5, atol=1e-4)
    assert (sent == 1).all()
