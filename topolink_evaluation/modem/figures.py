"""The measured tables of docs/modem.md, as rows of text. No seed here is used by the calibration."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import exp1

from topolink.radio.modem import Demodulator, Modulator, choose_order, symbols_needed
from topolink_evaluation.modem.trials import arrives, corrupt

SEED = 1
TRIALS = {8: 200, 30: 200, 200: 100, 1000: 60, 5000: 30, 27000: 8}  # By payload bytes.
CHANNELS = [(snr_db, False) for snr_db in (-5, 1, 4, 7, 10, 13, 19, 25)] + [(4, True), (10, True)]


def shannon_limit_db(bits_per_symbol: float, fading: bool) -> float:
    """The SNR at which the capacity, ergodic if fading, is `bits_per_symbol`."""

    def capacity(snr_db: float) -> float:
        snr = 10 ** (snr_db / 10)
        return np.exp(1 / snr) * exp1(1 / snr) / np.log(2) if fading else np.log2(1 + snr)

    return brentq(lambda snr_db: capacity(snr_db) - bits_per_symbol, -25, 60)


def success_rate(n_bytes: int, snr_db: float, fading: bool, trials: int, margin_db: float = 0) -> float:
    rng = np.random.default_rng([SEED, n_bytes, round(snr_db + 100)])
    order = choose_order(snr_db, fading=fading)
    count = symbols_needed(n_bytes, order, snr_db - margin_db, fading=fading)
    return float(np.mean([arrives(n_bytes, order, count, snr_db, fading, rng) for _ in range(trials)]))


def gaps() -> Iterator[list[str]]:
    """The gap to capacity at `symbols_needed`, and the share of payloads that decode there."""
    yield ["SNR", "Order", *(f"{n_bytes} B" for n_bytes in TRIALS)]
    for snr_db, fading in CHANNELS:
        order = choose_order(snr_db, fading=fading)
        row = [f"{snr_db} dB{', Rayleigh' * fading}", str(order)]
        for n_bytes, trials in TRIALS.items():
            rate = 8 * n_bytes / symbols_needed(n_bytes, order, snr_db, fading=fading)
            gap_db = snr_db - shannon_limit_db(rate, fading)
            row.append(f"{gap_db:.2f} ({success_rate(n_bytes, snr_db, fading, trials):.0%})")
        yield row


def margins() -> Iterator[list[str]]:
    """Failures when `symbols_needed` is asked for a lower SNR than the channel has."""
    yield ["Payload", "Margin", "Trials", "Failures at 1 dB", "Failures at 10 dB"]
    for n_bytes, margin_db, trials in [(30, 1, 2000), (30, 2, 2000), (1000, 0.3, 500), (5000, 0.15, 200)]:
        rates = [success_rate(n_bytes, snr_db, False, trials, margin_db) for snr_db in (1, 10)]
        yield [f"{n_bytes} B", f"{margin_db} dB", str(trials), *(f"{(1 - x) * trials:.0f}" for x in rates)]


def _mend(n_bytes: int, snr_db: float, first_db: float, rng: np.random.Generator) -> tuple[int, float]:
    """Rounds, and symbols after the first burst over its length, when only that burst meets `first_db`."""
    order, payload = choose_order(snr_db), rng.bytes(n_bytes)
    modulator, demodulator = Modulator(payload, order), Demodulator(n_bytes, order)
    first = sent = symbols_needed(n_bytes, order, snr_db)
    demodulator.add(0, *corrupt(modulator.symbols(0, first), first_db, False, rng))
    rounds = 1
    while demodulator.decode() is None:
        count = demodulator.symbols_wanted(snr_db)
        demodulator.add(sent, *corrupt(modulator.symbols(sent, count), snr_db, False, rng))
        sent, rounds = sent + count, rounds + 1
    return rounds, sent / first - 1


def more_parity() -> Iterator[list[str]]:
    """After a failed first burst: the share that one more burst mends, and the mean extra symbols."""
    rng = np.random.default_rng(SEED)
    drops_db = {"0.5 dB weak": 0.5, "6 dB weak": 6, "lost": 100}
    yield ["Payload", "SNR", *drops_db]
    for n_bytes, trials in [(30, 100), (3000, 25)]:
        for snr_db in (1, 4, 10, 13):
            row = [f"{n_bytes} B", f"{snr_db} dB"]
            for drop_db in drops_db.values():
                rounds, extra = np.array(
                    [_mend(n_bytes, snr_db, snr_db - drop_db, rng) for _ in range(trials)]
                ).T
                row.append(f"{np.mean(rounds[rounds > 1] == 2):.0%} (+{extra[rounds > 1].mean():.0%})")
            yield row


def speed() -> Iterator[list[str]]:
    """Mean CPU time to modulate, add noise, demodulate and decode."""
    yield ["Payload", "1 dB", "10 dB"]
    for n_bytes, trials in [(30, 100), (8000, 20), (27000, 10)]:
        row = [f"{n_bytes} B"]
        for snr_db in (1, 10):
            started = time.process_time()
            success_rate(n_bytes, snr_db, False, trials)
            row.append(f"{(time.process_time() - started) / trials * 1e3:.1f} ms")
        yield row
