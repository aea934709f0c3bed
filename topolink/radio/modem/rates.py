"""How many symbols a payload needs, from measured curves.

A block of k bits needs `linear * k + root * sqrt(k)` symbols; both terms are tabulated against the SNR.
"""

import math
from functools import lru_cache

from topolink.radio.modem.blocks import SHORT_BYTES, cut
from topolink.radio.modem.protograph import protograph
from topolink.radio.modem.qam import ORDERS, check_order
from topolink.radio.modem.tables import load_table

MIN_SNR_DB, MAX_SNR_DB, SNR_STEP_DB = -40.0, 40.0, 0.5
TYPICAL_BYTES = 5000


def clamp_snr(snr_db: float) -> float:
    """The nearest SNR that the tables hold."""
    if math.isnan(snr_db):
        raise ValueError("snr_db must be a number, got nan")
    return min(max(snr_db, MIN_SNR_DB), MAX_SNR_DB)


def curve_name(family: str, order: int, fading: bool) -> str:
    return f"{family} {order} {'rayleigh' if fading else 'awgn'}"


@lru_cache(maxsize=1024)
def _terms(family: str, order: int, snr_db: float, fading: bool) -> tuple[float, float, float]:
    """Symbols per bit, per root of the bits, and per bit at the code's highest rate."""
    place = (clamp_snr(snr_db) - MIN_SNR_DB) / SNR_STEP_DB
    low, high = math.floor(place), math.ceil(place)
    curves = load_table("rates")[curve_name(family, order, fading)]
    linear, root = (curve[low] * (curve[high] / curve[low]) ** (place - low) for curve in curves)
    graph = protograph(family, order)
    return linear, root, graph.head / graph.info_columns / 2


def root_factor(bits: int, blocks: int) -> float:
    """What the root term multiplies. It grows with the blocks, since the worst of them decides."""
    return math.sqrt(bits * (1 + 0.45 * math.log(blocks)))


def symbols_needed(n_bytes: int, order: int, snr_db: float, *, fading: bool = False) -> int:
    """Symbols after which the whole payload decodes about 90% of the time; 0 for no bytes.

    With `fading`, every symbol has its own Rayleigh gain and `snr_db` is the mean.
    """
    check_order(order)
    if n_bytes == 0:
        return 0
    family, number, _, bits = cut(n_bytes)
    linear, root, least = _terms(family, order, snr_db, fading)
    needed = math.ceil(number * max(linear * bits + root * root_factor(bits, number), least * bits))
    if SHORT_BYTES < n_bytes < 2 * SHORT_BYTES:  # No step down where the families meet.
        return max(needed, symbols_needed(SHORT_BYTES, order, snr_db, fading=fading))
    return needed


def choose_order(snr_db: float, *, fading: bool = False) -> int:
    """The bits per symbol that carry a typical payload in the fewest symbols."""
    return min(ORDERS, key=lambda order: symbols_needed(TYPICAL_BYTES, order, snr_db, fading=fading))
