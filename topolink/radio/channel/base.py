"""What the link needs of a channel.

Any `f(symbols, rng)` is one: it takes and returns a burst's (n,) complex64 symbols, and adds its own noise.
An object may keep state, and declare a `coherence`. An `Impairment` leaves the noise to the link.
"""

import numpy as np

AMPLIFIER, PROPAGATION, INTERFERENCE = range(3)  # the order in which a chain applies its stages


class Impairment:
    """A stage that is followed by AWGN at the link's SNR. This one changes nothing."""

    adds_noise = False
    place = PROPAGATION
    coherence: int | None = None  # symbols for which its gain hardly changes; None if it does not fade
    needs_waveform = False  # it delays or shifts samples, which bare symbols cannot follow
    slot = 1  # symbols to a pilot group; the link sets it before the first burst
    gains: np.ndarray | None = None  # of the last burst, for perfect CSI: one for each slot, or each symbol

    def __call__(self, symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Pass one burst.

        Args:
            symbols: (n,) complex64, of mean power 1 as sent.
            rng: The same generator for every burst of a transfer, seeded by the transfer's seed.

        Returns:
            (n,) complex.
        """
        return symbols
