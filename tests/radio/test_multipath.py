"""The statistics of the channels with echoes, and our waveform through a channel that is not ours."""

import numpy as np
import pytest

import topolink
from topolink.radio.channel.audio import through_radio
from topolink.radio.channel.multipath import CELLULAR_RATE, TdlA, TdlC, TdlD, Watterson
from topolink.samples import sample
from topolink.sources import images


def test_watterson_has_two_equal_paths_and_its_doppler_spread():
    rng, pulses = np.random.default_rng(0), np.tile(np.eye(1, 20, dtype=np.complex64)[0], 30_000)
    gains = Watterson(2, 1, sample_rate=1000)(pulses, rng).reshape(-1, 20)
    assert np.square(abs(gains)).mean(0)[:4] == pytest.approx([0.5, 0, 0.5, 0], abs=0.04)
    change = np.square(abs(np.diff(gains[:, 0]))).mean() / np.square(abs(gains[:, 0])).mean()
    assert 2 * np.sqrt(change) / (2 * np.pi * 0.02) == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("model", [TdlA, TdlC, TdlD])
def test_a_tdl_has_power_1_and_its_delay_spread(model):
    rng, pulse = np.random.default_rng(0), np.exp(-np.square(np.arange(-20, 600) / 2)).astype(np.complex64)
    power = np.mean([abs(model(400, 0, 1e8)(pulse, rng)) ** 2 for _ in range(100)], 0)
    assert power.sum() / np.square(pulse.real).sum() == pytest.approx(1, rel=0.15)
    assert 10 * np.sqrt(np.cov(np.arange(len(power)), aweights=power, ddof=0)) == pytest.approx(400, rel=0.15)


def test_the_snr_of_audio_holds_in_2500_hz():
    tone = np.sin(np.arange(80_000))
    noise = through_radio(tone, 20_000, 10, np.random.default_rng(0))[10_000:-10_000] - tone
    assert noise.var() * 2500 / 10_000 == pytest.approx(tone.var() / 10, rel=0.03)


def test_a_picture_crosses_sionnas_tdl_c_as_well_as_ours():
    import torch
    from sionna import phy
    from sionna.phy.channel.tr38901 import TDL

    picture, rng = images.read(sample(height=96, width=128)), np.random.default_rng(0)
    sent = topolink.transmit(picture, profile="wide", sample_rate=CELLULAR_RATE, seconds=0.015).samples
    sent = np.pad(sent / sent.std(), 100)
    phy.config.seed, speed = 0, 500 * 3e8 / 3.5e9  # a Doppler of 500 Hz
    model = TDL("C", 300e-9, 3.5e9, min_speed=speed, max_speed=speed)
    theirs = phy.channel.TimeChannel(model, CELLULAR_RATE, len(sent))(torch.tensor(sent)[None, None, None])
    scores = []
    for faded in (theirs.numpy().ravel(), TdlC(300, 500)(sent, rng)):
        noisy = phy.channel.AWGN()(torch.tensor(faded / faded.std(), dtype=torch.complex64), 0.1 / 0.75)
        reception = topolink.receive(noisy.numpy(), sample_rate=CELLULAR_RATE)
        assert reception.snr_db == pytest.approx(9.5, abs=0.8)
        scores.append(picture.psnr_db(reception.picture))
    assert scores[0] == pytest.approx(scores[1], abs=1)
