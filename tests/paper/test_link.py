"""The shipped SC-TDA-HARQ through the real link."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topolink
from tests.tools import ends
from topolink import models
from topolink.codecs.tiling import Tiling
from topolink.messages import Burst, Frame
from topolink.samples import sample

IMAGE = sample("shapes", 32, 64) // 2 + sample(height=32, width=64) // 2


def send(image=IMAGE, **options):
    return topolink.send(image, codec="paper", seed=0, **options)


def test_the_ratio_is_one_payload_and_pilots_and_repeats_come_on_top():
    results = [send(ratio="1/3", rounds=rounds, snr_db=4) for rounds in (1, 2, 3, 12)]
    assert [len(each.rounds) for each in results] == [1, 2, 3, 3]
    assert results[0].psnr_db + 1 < results[1].psnr_db < results[2].psnr_db - 0.3
    for record in results[2].rounds:
        assert (record.analog, record.digital) == (IMAGE.size // 3, 0)
        assert record.channel_uses == record.analog + record.pilots > record.analog
    assert results[2].channel_uses == 3 * results[0].channel_uses


def test_a_nak_brings_the_very_same_symbols():
    transmitter, meter, receiver = ends(IMAGE, codec="paper", ratio=1 / 3)
    first = transmitter.next()
    transmitter.hear(meter.carry_back(receiver.receive(meter.carry(first))))
    assert np.array_equal(transmitter.next().symbols, first.symbols)
    assert np.mean(abs(first.symbols) ** 2) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("detector", ["sketch", "tda-recovery", "tda", "sim32", "oracle"])
def test_each_detector_acks_an_easy_target_and_never_an_impossible_one(detector):
    easy, impossible = (send(detector=detector, target_psnr=target) for target in (10, 60))
    assert (easy.acked, len(easy.rounds)) == (True, 1)
    assert (impossible.acked, len(impossible.rounds)) == (False, 3)
    assert (easy.rounds[0].digital > 0) == (detector in ("sketch", "sim32"))


def test_by_default_an_ack_means_that_the_target_is_met():
    results = [
        (send(snr_db=snr_db, target_psnr=target), target)
        for snr_db in (1, 7, 13)
        for target in range(24, 42, 3)
    ]
    assert 3 < sum(result.acked for result, _ in results) < len(results)
    assert all(result.psnr_db > target - 1 for result, target in results if result.acked)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ratio": "1/3", "channel": "rayleigh"},
        {"ratio": "1/3", "detector": "tda-recovery", "channel": "rayleigh-levelled"},
        {"detector": "sim32", "target_psnr": 50, "harq": "arq"},
    ],
    ids=str,
)
def test_services_give_the_pixels_of_the_in_process_link(services, options):
    near, far = (send(IMAGE[:, :45], via=via, **options) for via in (None, services.transmitter))
    assert np.array_equal(near.image, far.image)
    assert near.rounds == far.rounds


@pytest.mark.parametrize("snr_db", [-30, 100])
def test_one_pixel_at_an_extreme_snr_gives_a_picture(snr_db):
    result = send(IMAGE[:1, :1], ratio="1/3", snr_db=snr_db)
    assert result.image.shape == (1, 1, 3)
    assert snr_db < 0 or result.psnr_db > 28


def test_a_header_that_is_lost_does_not_lose_the_picture():
    result = send(detector="sim32", snr_db=3, expected_snr_db=25, rounds=1)
    assert (result.acked, result.rounds[0].reason) == (
        False,
        "the bits failed their CRC; the channel was below the margin: raise margin_db or raise rounds",
    )
    assert result.psnr_db > 24


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"codec": "paper", "ratio": "1/16"}, "has the ratio 1/3, not 1/16"),
        ({"codec": "paper", "max_ratio": 0.2}, "one transmission takes"),
        ({"codec": "paper", "detector": "network"}, "with the codec paper, detector must be"),
        ({"detector": "sim32"}, "with the codec default, detector must be"),
        ({"codec": "paper", "model": models.SHIPPED}, "is not for the codec paper"),
    ],
)
def test_what_does_not_fit_the_codec_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        topolink.send(IMAGE, **options)


def test_the_receiver_refuses_a_copy_of_the_wrong_length():
    *_, receiver = ends(IMAGE[:, :32], codec="paper", ratio=1 / 3)
    receiver.receive(Burst(Frame(0, pilots=4, analog=96), np.ones(100, np.complex64)))
    with pytest.raises(ValueError, match="copies of 1,024 symbols"):
        receiver.deliver()


@given(st.integers(1, 150), st.integers(1, 150), st.sampled_from([(32, 32), (16, 64)]))
def test_tiles_join_to_the_image_that_was_cut(height, width, tile):
    image, tiling = (
        np.random.default_rng(0).integers(256, size=(height, width, 3)),
        Tiling(height, width, *tile),
    )
    tiles = tiling.cut(image)
    assert all(side % tile[0] == 0 and side <= tile[1] for side in tiles.shape[1:3])
    assert np.array_equal(tiling.join(tiles), image)
