from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import topolink
from tests.tools import ends
from topolink.parts import POLICIES
from topolink.samples import sample

IMAGE = sample("text", 96, 128) // 4 + sample(height=96, width=128) // 4 * 3


def bursts_of(transmitter, channel, receiver):
    bursts = []
    while burst := transmitter.next():
        bursts.append(burst)
        transmitter.hear(channel.carry_back(receiver.receive(channel.carry(burst))))
    return bursts


@settings(max_examples=80)
@given(
    size=st.tuples(st.integers(1, 96), st.integers(1, 128)),
    cap=st.sampled_from(["ratio", "max_ratio"]),
    ratio=st.sampled_from([1 / 96, 1 / 16, 1 / 2, 2]),
    options=st.fixed_dictionaries(
        {
            "snr_db": st.integers(-8, 30),
            "expected_snr_db": st.none() | st.integers(-5, 25),
            "channel": st.sampled_from(["awgn", "rayleigh"]),
            "slot": st.sampled_from([8, 100, 4096]),
            "perfect_csi": st.booleans(),
            "codec": st.sampled_from(["default", "analog", "digital", "jpeg", "jpeg2000", "webp"]),
            "harq": st.sampled_from(POLICIES.built_in),
            "rounds": st.sampled_from([1, 2, 3, 12]),
        }
    ),
)
def test_no_transfer_exceeds_its_budget_or_its_rounds(size, cap, ratio, options):
    image = IMAGE[: size[0], : size[1]]
    try:
        result = topolink.send(image, seed=0, keep_rounds=True, **{cap: ratio}, **options)
    except ValueError as error:
        assert "too small for the header" in str(error)
        return
    assert result.ratio <= ratio * (1 + 1e-9)
    assert [len(each.received) for each in result.history] == [each.channel_uses for each in result.rounds]
    assert all(each.pilots >= 2 for each in result.rounds)
    assert 1 <= len(result.rounds) <= options["rounds"]
    assert not any(each.ack for each in result.rounds[:-1])


@pytest.mark.parametrize("options", [{}, {"ratio": 0.1}, {"channel": "rayleigh", "slot": 64}], ids=str)
def test_every_symbol_sent_is_reported_and_every_burst_has_power_one(options):
    transmitter, *rest = ends(IMAGE, **options)
    bursts = bursts_of(transmitter, *rest)
    assert [len(burst.symbols) for burst in bursts] == [each.channel_uses for each in transmitter.rounds]
    assert [np.mean(abs(burst.symbols) ** 2) for burst in bursts] == pytest.approx(
        [1] * len(bursts), abs=1e-4
    )


def test_the_ratio_that_a_refusal_names_is_enough():
    with pytest.raises(ValueError, match="too small for the header of a 20x20 image") as refusal:
        topolink.send(IMAGE[:20, :20], ratio="1/96")
    assert topolink.send(IMAGE[:20, :20], ratio=str(refusal.value).split()[-1], seed=0).channel_uses > 0


@pytest.mark.parametrize("options", [{"ratio": 1}, {"ratio": 8}, {"max_ratio": 2}], ids=str)
def test_a_refusal_advises_no_ratio_above_the_limit(options):
    with pytest.raises(ValueError, match="no ratio up to the limit of 8 is enough"):
        topolink.send(IMAGE[:2, :2], snr_db=-10, **options)


def test_bits_that_fail_their_crc_are_mended_from_inside_the_budget():
    result = topolink.send(IMAGE, ratio="1/24", snr_db=6, expected_snr_db=10, seed=0)
    assert "failed their CRC" in result.rounds[0].reason
    assert result.rounds[1].digital > 0
    assert result.acked
    assert result.psnr_db > 22


def test_a_lost_header_gives_grey_and_no_ack():
    with pytest.warns(UserWarning, match="the picture was lost"):
        result = topolink.send(IMAGE, snr_db=-20, expected_snr_db=20, rounds=1, seed=0)
    assert result.lost
    assert not result.acked
    assert (result.image == 128).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_ratio": "1/16"}, "the symbols ran out: raise max_ratio"),
        ({"max_ratio": "1/16", "codec": "digital"}, "the symbols ran out: raise max_ratio"),
        ({"max_ratio": 8, "rounds": 2, "detector": lambda picture: 44}, "the rounds ran out: raise rounds"),
        ({"codec": "paper"}, "the codec has no more to send"),
    ],
)
def test_a_transfer_without_an_ack_says_what_ended_it(options, cause):
    result = topolink.send(IMAGE, target_psnr=45, seed=0, **options)
    assert result.rounds[-1].reason.endswith(cause)
    assert str(result).endswith(cause)


def test_at_the_cap_the_best_picture_is_delivered_without_an_ack():
    result = topolink.send(IMAGE, target_psnr=50, max_ratio="1/16", seed=0)
    assert not result.acked
    assert result.psnr_db == pytest.approx(topolink.send(IMAGE, ratio="1/16", seed=0).psnr_db, abs=0.7)


@pytest.mark.parametrize("harq", ["chase", "arq"])
def test_chase_and_arq_repeat_the_same_symbols(harq):
    first, *repeats = bursts_of(*ends(IMAGE, snr_db=4, harq=harq, rounds=3))
    assert repeats
    assert all(np.array_equal(first.symbols, burst.symbols) for burst in repeats)


def test_incremental_beats_chase_and_only_arq_gains_nothing_from_a_repeat():
    options = {"snr_db": 5, "expected_snr_db": 10, "codec": "analog", "seed": 0}
    incremental, chase, arq = (topolink.send(IMAGE, harq=harq, **options) for harq in POLICIES.built_in)
    assert incremental.acked
    assert incremental.channel_uses < chase.channel_uses
    assert chase.psnr_db > arq.psnr_db + 1
    assert not arq.acked


@pytest.mark.parametrize(
    ("frame", "symbols", "complaint"),
    [
        ({"round_index": 5}, lambda s: s, "round 5"),
        ({}, lambda s: s[:-1], "frame says"),
        ({}, lambda s: s * np.float32("nan"), "finite"),
        ({"message_bytes": 2**31}, lambda s: s, "not plausible"),
        ({"order": 3}, lambda s: s, "no order 3"),
        ({"pilots": 0}, lambda s: s, "pilots"),
        ({"analog_index": 7}, lambda s: s, "segment 7"),
        ({"digital_start": 10**9}, lambda s: s, "gap"),
    ],
)
def test_the_receiver_names_what_is_wrong_with_a_burst(frame, symbols, complaint):
    transmitter, _, receiver = ends(IMAGE, rounds=1)
    burst = transmitter.next()
    with pytest.raises(ValueError, match=complaint):
        receiver.receive(replace(burst, frame=replace(burst.frame, **frame), symbols=symbols(burst.symbols)))
