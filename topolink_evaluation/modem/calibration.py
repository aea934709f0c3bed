"""Fit the curves behind `symbols_needed` to simulated transfers.

The threshold prediction gives the symbols per bit of an infinite block. A real block of k bits needs that
times `scale + (shift + slope * spread) / sqrt(k)`, where `spread` measures how much the channel's capacity
varies from symbol to symbol. A family shares its `shift` and `slope`; `scale` is fitted at every anchor.
"""

from itertools import product

import numpy as np

from topolink.radio.modem import ORDERS, qam, rates
from topolink.radio.modem.blocks import cut
from topolink.radio.modem.protograph import protograph
from topolink.radio.modem.threshold import steps_needed
from topolink_evaluation.modem.constellations import WORKING_SNRS
from topolink_evaluation.modem.trials import measure_symbols

TRIALS = {"short": {6: 120, 30: 120, 90: 120, 240: 120}, "long": {300: 36, 6000: 48}}  # By payload bytes.
FIRST_GUESS = {"short": 1.5, "long": 2.7}  # Of shift + slope * spread.
RESERVE = {"short": 1.0, "long": 1.002}  # Covers the noise of `scale`, to which long payloads are sensitive.
GRID_DB = np.arange(rates.MIN_SNR_DB, rates.MAX_SNR_DB + rates.SNR_STEP_DB, rates.SNR_STEP_DB)


def predicted_symbols_per_bit(family: str, order: int, snr_db: float, fading: bool) -> float:
    graph = protograph(family, order)
    information = qam.level_information(qam.amplitudes(order), snr_db, fading)
    return steps_needed(graph, information) / graph.info_columns / 2


def spread(snr_db: float, fading: bool) -> float:
    """The root of a Gaussian-input channel's dispersion over its capacity."""
    power = -np.log(np.linspace(0.0025, 0.9975, 200)) if fading else np.ones(1)
    snr = 10 ** (snr_db / 10) * power
    capacity = np.log2(1 + snr)
    return float(np.sqrt((np.mean(1 - (1 + snr) ** -2) / np.log(2) ** 2 + capacity.var()) / capacity.mean()))


def anchors_db(family: str, order: int, fading: bool) -> np.ndarray:
    """The SNRs to simulate: the order's range and a little more, closest where the waterfall is steepest."""
    low, high = np.floor(min(WORKING_SNRS[order])) - 2, max(WORKING_SNRS[order]) + 1
    return np.arange(low, high + 0.5, 3 if family == "short" else 2 if fading else 1) + 2 * fading


def excess(family: str, order: int, snr_db: float, fading: bool, rng: np.random.Generator) -> list[float]:
    """Measured over predicted symbols, for each payload size in TRIALS."""
    per_bit = predicted_symbols_per_bit(family, order, snr_db, fading)
    ratios = []
    for n_bytes, trials in TRIALS[family].items():
        bits = cut(n_bytes).bits
        guess = per_bit * (bits + FIRST_GUESS[family] * np.sqrt(bits))
        ratios.append(measure_symbols(n_bytes, order, snr_db, fading, guess, trials, rng) / (per_bit * bits))
    return ratios


def fit_curves(family: str) -> dict[str, list[list[float]]]:
    """The linear and the root curve of every order and channel."""
    rng = np.random.default_rng(0)
    channels = list(product(ORDERS, (False, True)))
    anchors = [(order, db, fading) for order, fading in channels for db in anchors_db(family, order, fading)]
    roots = np.sqrt([cut(n_bytes).bits for n_bytes in TRIALS[family]])
    # Each equation is multiplied by sqrt(k), which makes their errors alike.
    measured = np.array([excess(family, *anchor, rng) for anchor in anchors]) * roots
    shared = np.repeat([[1, spread(db, fading)] for _, db, fading in anchors], roots.size, axis=0)
    terms = np.hstack([shared, np.kron(np.eye(len(anchors)), roots[:, None])])
    shift, slope, *scales = np.linalg.lstsq(terms, measured.ravel())[0]
    scale_at = dict(zip(anchors, scales, strict=True))

    curves = {}
    for order, fading in channels:
        known = anchors_db(family, order, fading)
        scale = RESERVE[family] * np.interp(GRID_DB, known, [scale_at[order, db, fading] for db in known])
        root = shift + slope * np.array([spread(db, fading) for db in GRID_DB])
        per_bit = np.array([predicted_symbols_per_bit(family, order, db, fading) for db in GRID_DB])
        falling = np.maximum.accumulate((per_bit * [scale, root])[:, ::-1], axis=1)[:, ::-1]
        curves[rates.curve_name(family, order, fading)] = [
            [float(f"{x:.4g}") for x in row] for row in falling
        ]
    return curves
