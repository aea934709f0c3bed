"""A complex through the transmitter, channel and receiver, in process and over gRPC."""

import re
from dataclasses import replace
from decimal import Decimal

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topolink
from topolink import link
from topolink.components import Components
from topolink.messages import Burst, Frame
from topolink.radio.channel.damage import Damage
from topolink.radio.channel.meter import Meter
from topolink.rpc.v1 import complex_pb2, link_pb2, transmitter_pb2, transmitter_pb2_grpc
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources import images
from topolink.sources.complexes.cochains import Complex
from topolink.sources.complexes.sampling import synthetic

SAMPLE = Complex.of(synthetic())
SETTINGS = Settings(codec="simplicial", ratio=5)
COMPONENTS = Components.of(SETTINGS)
SETUP = COMPONENTS.set_up(SAMPLE)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"snr_db": 5, "distorted": 0.5},
        {"missing": 0.3, "distorted": 0.2, "ratio": 12},
        {"channel": "rayleigh", "slot": 64, "missing": 0.3},
        {"channel": "rayleigh", "slot": 1, "perfect_csi": True, "distorted": 0.3},
        {"harq": "chase", "snr_db": 7, "expected_snr_db": 10},
        {"harq": "arq"},
        {"rounds": 1},
        {"snr_db": 120, "distorted": 0.3},
    ],
    ids=str,
)
def test_services_give_the_values_and_rounds_of_the_in_process_link(services, options):
    near = topolink.send_complex(SAMPLE, seed=3, **options)
    far = topolink.send_complex(SAMPLE, seed=3, via=services.transmitter, **options)
    assert far.structure_exact
    assert np.array_equal(near.values, far.values)
    assert near.rounds == far.rounds
    assert far.right.mean() > 0.95


def test_every_symbol_is_counted_and_five_a_simplex_is_the_default(monkeypatch):
    carried, carry = [], Meter.carry
    monkeypatch.setattr(Meter, "carry", lambda self, burst: carried.append(burst) or carry(self, burst))
    result = topolink.send_complex(SAMPLE, snr_db=5, distorted=0.5, seed=0)
    assert result.channel_uses == sum(len(burst.symbols) for burst in carried)
    assert 4.99 < result.channel_uses / len(SAMPLE.values) <= 5
    assert all(sum(getattr(each, kind) for each in result.rounds) for kind in ("pilots", "digital", "analog"))


@pytest.mark.parametrize("kind", ["missing", "distorted"])
def test_with_every_row_damaged_nothing_of_the_values_gets_through(kind):
    reversed_values = Complex(SAMPLE.skeleton, SAMPLE.values[::-1])
    one, other = (
        topolink.send_complex(sent, snr_db=20, seed=0, **{kind: 1}) for sent in (SAMPLE, reversed_values)
    )
    assert one.structure_exact
    assert np.array_equal(one.values, other.values)
    assert one.right.mean() < 0.35


def test_the_channel_damages_whole_rows_and_nothing_else():
    count, weather = len(SAMPLE.values), Weather(120, 1, missing=0.3, distorted=0.2)
    frame = Frame(0, pilots=10, digital=50, analog=4 * count)
    received = (
        Meter(SETUP, weather, COMPONENTS.channel())
        .carry(Burst(frame, np.ones(60 + 4 * count, np.complex64)))
        .symbols
    )
    damage, rows = Damage.draw(SETUP.source.simplices, weather), received[60:].reshape(4, count)
    assert np.allclose(received[:60], 1, atol=1e-4)
    assert np.allclose(rows[:, ~damage.any], 1, atol=1e-4)
    assert not rows[:, damage.missing].any()
    assert abs(rows[:, damage.distorted].mean()) < 0.1
    assert np.mean(abs(rows[:, damage.distorted]) ** 2) == pytest.approx(1, rel=0.1)


def test_damage_takes_its_share_of_each_order_rounded_up():
    damage = Damage.draw((10, 25, 1), Weather(seed=0, missing=0.3, distorted=0.1))
    assert [part.sum() for part in np.split(damage.missing, [10, 35])] == [3, 8, 1]
    assert [part.sum() for part in np.split(damage.distorted, [10, 35])] == [1, 3, 0]


@pytest.mark.parametrize("snr_db", [-5, 10, 30])
@pytest.mark.parametrize(
    "groups",
    [
        [(["a"], 0)],
        [(["a"], 3), (["b"], 0)],
        [([*"ab"], 7), ([*"bc"], 0)],
        [([*"abc"], 2), ([*"ab"], 1), (["d"], 9)],
        [((f"{a}", f"{b}"), a % 5) for a in range(60) for b in range(a)],
    ],
    ids=["one vertex", "no edges", "no triangles", "nested", "dense graph"],
)
def test_tiny_and_odd_complexes_need_no_option(groups, snr_db):
    result = topolink.send_complex(groups, snr_db=snr_db, seed=0)
    assert result.structure_exact
    assert snr_db < 10 or result.exact
    rows = topolink.send_complex(replace(result.sent, terms=None), snr_db=snr_db, seed=0)
    assert rows.structure_exact
    assert snr_db < 10 or rows.right.mean() > 0.99
    assert result.channel_uses <= rows.channel_uses


@pytest.mark.parametrize("scale", [1e-4, 0.25, 1, 1e3, 1e9])
def test_values_of_any_size_come_back_and_zeros_stay_zero(scale):
    groups = [(members, value * scale) for members, value in synthetic(most_citations=2000)]
    rows = replace(Complex.of([*groups, (("x", "y", "z"), 0)]), terms=None)
    result = topolink.send_complex(rows, snr_db=20, seed=0)
    assert (result.sent.values == 0).any()
    assert result.right.all()


def test_small_whole_numbers_come_back_exactly_from_rows():
    assert topolink.send_complex(replace(SAMPLE, terms=None), snr_db=20, seed=0).exact


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"snr_db": 0},
        {"rounds": 1},
        {"harq": "chase"},
        {"harq": "arq"},
        {"channel": "rayleigh", "slot": 64},
    ],
    ids=str,
)
def test_without_damage_a_table_arrives_exactly_for_fewer_uses_than_its_rows(services, options):
    groups = [(members, value / 100) for members, value in synthetic(most_citations=10**6)]
    result = topolink.send_complex(groups, seed=1, via=services.transmitter, **options)
    rows = topolink.send_complex(replace(result.sent, terms=None), seed=1, **options)
    assert (result.exact, rows.exact) == (True, False)
    assert result.summary() == f"all {len(result.values):,} values are exact"
    assert result.channel_uses < rows.channel_uses


@given(
    st.lists(
        st.tuples(st.sets(st.sampled_from("abcde"), min_size=1), st.decimals(0, 10**9, places=4)),
        min_size=1,
        max_size=8,
    )
)
def test_each_value_received_is_the_decimal_sum_of_its_groups(groups):
    result = topolink.send_complex(groups, ratio=300, seed=0)
    for simplex, value in zip(result.sent.skeleton, result.values.tolist(), strict=True):
        names = {result.sent.names[vertex] for vertex in simplex}
        assert Decimal(repr(value)) == sum(each for members, each in groups if names <= members)


@given(st.lists(st.floats(1e-9, 1e15) | st.just(0.0), min_size=1, max_size=8))
def test_any_float_keeps_every_digit(values):
    groups = [([f"{place}"], value) for place, value in enumerate(values)]
    assert topolink.send_complex(groups, ratio=300, seed=0).values.tolist() == values


def test_a_table_that_does_not_fit_as_bits_says_so_and_a_higher_ratio_mends_it():
    groups = [([f"{place}"], 1 + value) for place, value in enumerate(np.random.default_rng(0).random(500))]
    result = topolink.send_complex(groups, seed=0)
    report = result.report()
    assert not report["exact"]
    assert report["outcomes"]["all"]["exact"] == 0 < report["outcomes"]["all"]["close"]
    assert re.match("of 500 values, 0 are exact.* needs a higher ratio", result.summary())
    assert topolink.send_complex(groups, ratio=30, seed=0).exact


def test_a_name_is_not_taken_for_a_group_of_its_letters():
    with pytest.raises(ValueError, match=r"like \['Ann'\]"):
        topolink.send_complex([("Ann", 3)])


def test_the_receiver_tells_which_rows_were_distorted_and_how_sure_it_is():
    result = topolink.send_complex(SAMPLE, snr_db=10, distorted=0.5, seed=0)
    assert np.mean((result.recovery.suspicion > 0.5) == result.damage.distorted) > 0.97
    assert result.recovery.confidence.mean() == pytest.approx(result.right.mean(), abs=0.02)


def test_a_structure_that_never_arrives_gives_no_values(services):
    for via in (None, services.transmitter):
        result = topolink.send_complex(SAMPLE, snr_db=-5, expected_snr_db=25, rounds=1, seed=0, via=via)
        assert result.recovery is None
        assert result.report()["right"]["all"] == 0
        with pytest.raises(ValueError, match="structure did not arrive"):
            result.check_structure()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"ratio": 1, "missing": 0.1}, "raise the ratio"),
        ({"ratio": 50_000}, "limit of 20,000,000"),
        ({"missing": 50}, "missing must be a number from 0 to 1"),
        ({"missing": 0.6, "distorted": 0.6}, "add up to at most 1"),
    ],
)
def test_bad_options_are_named(services, options, complaint):
    for via in (None, services.transmitter):
        with pytest.raises(ValueError, match=complaint):
            topolink.send_complex(SAMPLE, via=via, **options)


def test_images_and_complexes_do_not_mix():
    with pytest.raises(ValueError, match="for a complex"):
        topolink.send(sample(height=32, width=32), codec="simplicial")
    with pytest.raises(ValueError, match="an image has none"):
        link.transfer(images.read(np.zeros((8, 8))), Components.of(Settings()), Weather(missing=0.5))
    with pytest.raises(ValueError, match="no PSNR"):
        Components.of(Settings(codec="simplicial", target_psnr=30))


def test_the_receiver_refuses_a_structure_other_than_the_one_set_up(monkeypatch):
    components, other = COMPONENTS, Complex.of(synthetic(40))
    monkeypatch.setattr(Components, "set_up", lambda *_: SETUP)
    with pytest.raises(ValueError, match="not the complex that was set up"):
        link.transfer(other, components, Weather(seed=0))


def _upload(sizes, vertices, values, *table):
    table = dict(zip(("group_sizes", "group_vertices", "values"), table, strict=False)) or None
    message = complex_pb2.Complex(facet_sizes=sizes, facet_vertices=vertices, values=values, table=table)
    return message.SerializeToString()


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"\xff\xff\xff", "not a Complex"),
        (b"", "at least one group"),
        (_upload([2], [0, 1], [1]), "3 simplices cannot have 1 values"),
        (_upload([2], [0, 5], [1] * 3), "numbered from 0"),
        (_upload([2], [0, 0], [1] * 3), "twice"),
        (_upload([2], [0, 1], [1, 1, np.nan]), "value must be"),
        (_upload([500], range(500), []), "limit of 100"),
        (_upload([2], [0, 1], [1] * 3, [2], [0, 1], [2]), "not the sums"),
        (_upload([2], [0, 1], [1] * 3, [2], [0, 7], [1]), "lies in no facet"),
        (_upload([2], [0, 1], [1] * 3, [2], [0, 1], []), "1 groups cannot have 0 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_transmitter_names_what_is_wrong_with_an_upload(services, data, complaint):
    request = transmitter_pb2.SendRequest(settings=link_pb2.Settings(codec="simplicial"), data=data)
    with grpc.insecure_channel(services.transmitter) as channel, pytest.raises(grpc.RpcError) as caught:
        list(transmitter_pb2_grpc.TransmitterServiceStub(channel).Send(iter([request])))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert complaint in caught.value.details()
