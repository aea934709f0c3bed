"""Load or compile all of the modem's kernels. As a program, it leaves them on disk for other processes."""

import numpy as np

from . import Demodulator, Modulator, ordered_statistics, symbols_needed


def warm_up() -> None:
    payload, order, snr_db = bytes(range(40)), 2, 10
    symbols = Modulator(payload, order).symbols(0, symbols_needed(len(payload), order, snr_db))
    demodulator = Demodulator(len(payload), order)
    demodulator.symbols_wanted(snr_db)
    demodulator.add(0, symbols, np.full(len(symbols), 10 ** (snr_db / 10), np.float32))
    demodulator.decode()
    ordered_statistics.warm_up()


if __name__ == "__main__":
    warm_up()
