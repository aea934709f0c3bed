import hashlib
from itertools import pairwise

import numpy as np
import pytest

from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.modem import (
    ORDERS,
    Demodulator,
    Modulator,
    blocks,
    choose_order,
    ldpc,
    qam,
    symbols_needed,
)
from topolink.radio.modem.stream import Stream
from topolink_evaluation.modem.trials import arrives, corrupt


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def link(n_bytes, order, rng):
    """A payload, its demodulator, and a function that carries a segment of the stream to it."""
    payload = rng.bytes(n_bytes)
    modulator, demodulator = Modulator(payload, order), Demodulator(n_bytes, order)

    def send(start, count, snr_db):
        demodulator.add(start, *corrupt(modulator.symbols(start, count), snr_db, False, rng))

    return payload, demodulator, send


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("n_bytes", [1, 2, 7, 64, 65, 256, 257, 1001, 16385])
def test_any_length_crosses_a_clean_channel_at_the_highest_rate(n_bytes, order, rng):
    assert arrives(n_bytes, order, symbols_needed(n_bytes, order, 100), 100, False, rng)


@pytest.mark.parametrize("order", ORDERS)
def test_a_payload_of_zeros_has_power_1_and_no_offset(order):
    symbols = Modulator(bytes(500), order).symbols(0, 100_000)
    assert symbols.dtype == np.complex64
    assert np.mean(np.abs(symbols) ** 2) == pytest.approx(1, abs=0.015)
    assert abs(symbols.mean()) < 0.01


def test_segments_are_slices_of_one_stream(rng):
    modulator = Modulator(rng.bytes(40), 6)
    whole = modulator.symbols(0, 20_000)
    for start, count in [(0, 0), (1, 1), (77, 9000), (19_990, 10)]:
        np.testing.assert_array_equal(modulator.symbols(start, count), whole[start : start + count])


def test_the_stream_is_the_same_on_every_machine():
    digest = hashlib.sha256()
    for order in ORDERS:
        for n_bytes in (9, 3000, 20_000):
            symbols = Modulator((np.arange(n_bytes) % 251).astype(np.uint8).tobytes(), order).symbols(
                0, 30_000
            )
            digest.update(np.packbits(symbols.view(np.float32) > 0).tobytes())
    assert digest.hexdigest()[:16] == "0fc47e430b43d588"


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("n_bytes", [30, 20_000])
def test_no_bit_repeats_before_the_mother_code_is_exhausted(n_bytes, order):
    stream = Stream(n_bytes, order)
    total = np.prod(stream.shape)
    indices = np.hstack([index for _, index, _ in stream.chunks(0, total // order + 1)])
    np.testing.assert_array_equal(np.sort(indices.T.ravel()[:total]), np.arange(total))


@pytest.mark.parametrize("n_bytes", [1, 30, 700])
def test_codewords_satisfy_every_check(n_bytes, rng):
    stream = Stream(n_bytes, 4)
    word = ldpc.encode(rng.integers(0, 2, (stream.graph.info_columns, stream.size), np.uint8), stream.shifts)
    for row, shifts in enumerate(stream.shifts):
        parity = sum(np.roll(word[column], -shift) for column, shift in enumerate(shifts) if shift >= 0)
        own = word[stream.graph.info_columns + row] if row >= stream.graph.core_rows else 0
        assert not ((parity + own) % 2).any()


@pytest.mark.parametrize("order", ORDERS)
def test_llrs_match_their_definition(order, rng):
    points = qam.amplitudes(order)
    samples, snr = rng.normal(0, 0.8, 200), rng.uniform(0, 3, 200)
    likelihood = np.exp(-snr * (samples - points[:, None]) ** 2)
    bits = qam.label_bits(np.arange(points.size), order // 2)
    expected = np.log(((1 - bits) @ likelihood) / (bits @ likelihood))
    np.testing.assert_allclose(qam.demap(samples, snr, points), expected, atol=1e-4)


@pytest.mark.parametrize("snr_db", [1, 4, 7, 10, 13])
def test_5_kb_decodes_within_1_2_db_of_capacity(snr_db, rng):
    count = round(8 * 5000 / np.log2(1 + 10 ** ((snr_db - 1.2) / 10)))
    assert all(arrives(5000, choose_order(snr_db), count, snr_db, False, rng) for _ in range(4))


@pytest.mark.parametrize(("n_bytes", "snr_db", "fading"), [(12, 2, False), (100, 9, True), (700, 11, False)])
def test_about_nine_in_ten_decode_at_symbols_needed(n_bytes, snr_db, fading, rng):
    order = choose_order(snr_db, fading=fading)
    count = symbols_needed(n_bytes, order, snr_db, fading=fading)
    assert 0.8 <= np.mean([arrives(n_bytes, order, count, snr_db, fading, rng) for _ in range(200)]) <= 0.98


@pytest.mark.parametrize("order", [2, 10])
def test_repetition_works_at_minus_30_db(order, rng):
    assert arrives(8, order, symbols_needed(8, order, -32), -30, False, rng)


def test_a_fade_costs_all_blocks_little_more_than_its_length(rng):
    payload, demodulator, send = link(40_000, 6, rng)
    send(0, 10_000, 10)
    send(14_096, symbols_needed(40_000, 6, 9.8) - 10_000, 10)
    assert demodulator.decode() == payload


@pytest.mark.parametrize("snr_db", [1, 4, 10, 13, 22])
def test_later_segments_decode_without_the_first(snr_db, rng):
    order = choose_order(snr_db)
    payload, demodulator, send = link(2000, order, rng)
    first = symbols_needed(2000, order, snr_db)
    demodulator.add(0, np.full(first, np.nan, np.complex64), np.zeros(first, np.float32))
    assert demodulator.decode() is None
    send(first, first * 3 // 2, snr_db)
    assert demodulator.decode() == payload


def test_a_segment_added_twice_combines(rng):
    payload, demodulator, send = link(1000, 2, rng)
    count = symbols_needed(1000, 2, 0)
    send(0, count, -2.5)
    assert demodulator.decode() is None
    send(0, count, -2.5)
    assert demodulator.decode() == payload


def test_symbols_wanted_mends_a_weak_burst_without_waste(rng):
    first, mended = symbols_needed(1000, 6, 10), 0
    for _ in range(30):
        payload, demodulator, send = link(1000, 6, rng)
        send(0, first, 7)
        assert demodulator.decode() is None
        wanted = demodulator.symbols_wanted(10)
        assert wanted < 0.4 * first
        send(first, wanted, 10)
        mended += demodulator.decode() == payload
    assert mended >= 24


def test_decoded_blocks_are_kept_and_hopeless_ones_not_tried(rng, monkeypatch):
    payload, decoded, send = link(500, 4, rng)
    send(0, symbols_needed(500, 4, 2), 4)
    assert decoded.decode() == payload
    _, hopeless, send = link(500, 4, rng)
    send(0, symbols_needed(500, 4, 4) // 2, 4)
    monkeypatch.delattr(ldpc, "decode")
    assert decoded.decode() == payload
    assert hopeless.decode() is None


@pytest.mark.parametrize("n_bytes", [5, 1000])
def test_a_valid_codeword_with_a_wrong_crc_is_refused(n_bytes, rng, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(blocks.Blocks, "checksum", lambda self, data: b"no")
        _, demodulator, send = link(n_bytes, 2, rng)
    send(0, symbols_needed(n_bytes, 2, 0), 20)
    assert demodulator.decode() is None


@pytest.mark.parametrize("fading", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_symbols_needed_is_monotone(order, fading, rng):
    for n_bytes in (1, 256, 257, 9000):
        counts = [symbols_needed(n_bytes, order, db, fading=fading) for db in np.arange(-40, 100.1, 0.2)]
        assert counts == sorted(counts, reverse=True)
    for snr_db in (-40, *rng.uniform(-8, 30, 8), 100):
        lengths = [*range(700), *range(16_380, 16_390), *range(32_760, 32_775), 5_000_000]
        counts = [symbols_needed(n_bytes, order, snr_db, fading=fading) for n_bytes in lengths]
        assert counts == sorted(counts)


@pytest.mark.parametrize("one_shot", [False, True])
@pytest.mark.parametrize("fading", [False, True])
def test_the_bytes_in_a_budget_are_the_most_that_fit(fading, one_shot, rng):
    for snr_db in rng.uniform(-20, 35, 12):
        estimate = LinkEstimate(snr_db, fading, one_shot=one_shot)
        for budget in (0, 3, *rng.integers(1, 10 ** rng.integers(2, 8, 5)).tolist()):
            fits = estimate.bytes_in(budget)
            assert estimate.symbols_for(fits) <= budget < estimate.symbols_for(fits + 1)


def test_the_order_rises_with_the_snr():
    assert [choose_order(snr_db) for snr_db in (-40, -3, 3, 9, 15, 24, 100)] == [2, 2, 4, 6, 8, 10, 10]


ONES = np.ones(4, np.float32)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Modulator(b"", 2), "at least 1 byte"),
        (lambda: Modulator(b"a", 3), "order"),
        (lambda: Modulator(b"a", 2).symbols(-1, 4), "negative"),
        (lambda: symbols_needed(5, 2, float("nan")), "snr_db"),
        (lambda: Demodulator(5, 2).add(0, ONES, ONES[:3]), "shape"),
        (lambda: Demodulator(5, 2).add(0, ONES, -ONES), "snr"),
        (lambda: Demodulator(5, 2).add(0, ONES * np.inf, ONES), "finite"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("seed", range(3))
def test_parity_overcomes_impulses_that_make_bits_sure_and_wrong(seed):
    rng = np.random.default_rng(seed)
    payload, first = rng.bytes(2000), symbols_needed(2000, 4, 10)
    sent = Modulator(payload, 4).symbols(0, 3 * first // 2)
    deviation = np.where(rng.random(len(sent)) < 0.02, 10**0.5, 0.1**0.5)
    heard = (sent + deviation * rng.normal(0, 0.5**0.5, (len(sent), 2)).view(complex)[:, 0]).astype(
        np.complex64
    )
    demodulator, decoded = Demodulator(2000, 4), None
    for start, stop in pairwise([0, *np.linspace(first, len(sent), 5, dtype=int).tolist()]):
        demodulator.add(start, heard[start:stop], np.full(stop - start, 10, np.float32))
        decoded = demodulator.decode()
    assert decoded == payload
