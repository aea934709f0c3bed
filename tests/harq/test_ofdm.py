"""HARQ over the OFDM waveform."""

import math
from dataclasses import replace

import numpy as np
import pytest

import topolink
from tests.tools import ends
from topolink.messages import Frame
from topolink.samples import sample

IMAGE = sample(height=96, width=128)


def send(image=IMAGE, **options):
    return topolink.send(image, **{"waveform": "ofdm", "seed": 0} | options)


def test_every_sample_is_counted_and_little_is_lost_to_the_waveform():
    image = sample(height=256, width=384)
    result = send(image, ratio=0.15, keep_rounds=True)
    assert result.channel_uses == sum(math.ceil(0.75 * len(each.sent)) for each in result.history)
    assert 0.99 * 0.15 < result.ratio <= 0.15
    assert max(np.square(abs(each.sent)).max() for each in result.history) < 10**0.7
    assert result.rounds[-1].measured_snr_db == pytest.approx(9.8, abs=0.4)
    assert result.psnr_db > send(image, ratio=0.15, waveform="symbols").psnr_db - 1.5


@pytest.mark.parametrize(
    "options",
    [
        {"channel": "tdl-c+offset(-4,200)"},
        {"channel": "watterson"},
        {"channel": "tdl-a(delay_spread_ns=4000)", "snr_db": 20},  # far beyond the prefix
        {"snr_db": 3, "expected_snr_db": 10},
        {"harq": "chase", "channel": "tdl-d"},
        {"codec": "digital"},
    ],
    ids=str,
)
def test_an_ack_is_true(options):
    result = send(target_psnr=35, **options)
    assert result.acked
    assert result.psnr_db >= 35


def test_no_frame_travels_beside_the_samples_and_a_burst_that_is_missed_comes_again():
    transmitter, meter, receiver = ends(IMAGE, waveform="ofdm", target_psnr=35)
    while burst := transmitter.next():
        assert burst.frame == Frame(0, 0)
        if len(transmitter.rounds) % 2 == 0:
            burst = replace(burst, symbols=0 * burst.symbols)
        transmitter.hear(meter.carry_back(receiver.receive(meter.carry(burst))))
    missed, repeated = transmitter.rounds[::2], transmitter.rounds[1::2]
    assert {each.reason for each in missed} == {"its header was not heard"}
    assert [each.channel_uses for each in missed] == [each.channel_uses for each in repeated]
    assert repeated[-1].ack


@pytest.mark.parametrize("options", [{"channel": "tdl-c+offset"}, {"ratio": 0.1, "rounds": 1}], ids=str)
def test_the_services_give_the_same_pixels_and_rounds(services, options):
    near, far = send(**options), send(via=services.transmitter, **options)
    assert not near.lost
    assert np.array_equal(near.image, far.image)
    assert near.rounds == far.rounds


def test_a_link_that_hears_nothing_ends_within_its_budget(services):
    result = send(snr_db=-20, expected_snr_db=10, ratio=0.1, via=services.transmitter)
    assert result.lost
    assert result.ratio <= 0.1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"waveform": "fsk"}, "waveform must be one of"),
        ({"waveform": "symbols", "channel": "tdl-c"}, "needs the waveform ofdm"),
        ({"perfect_csi": True}, "perfect_csi goes with"),
        ({"ratio": 0.01}, "too small"),
        ({"channel": "watterson(spread_hz=100)"}, "Doppler"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        send(**options)
