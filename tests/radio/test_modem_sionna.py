"""Block error rates against Sionna's 5G LDPC code. `pytest -s` prints them."""

import numpy as np
import pytest
from sionna import phy

from topolink.radio.modem import symbols_needed
from topolink.radio.modem.blocks import cut
from topolink_evaluation.modem.trials import arrives


def block_error_rate_5g(bits, n_symbols, order, snr_db, trials):
    phy.config.seed = 0
    encoder = phy.fec.ldpc.LDPC5GEncoder(bits, n_symbols * order, num_bits_per_symbol=order)
    decoder = phy.fec.ldpc.LDPC5GDecoder(encoder, num_iter=100)
    noise_variance = 10 ** (-snr_db / 10)
    sent = phy.mapping.BinarySource()([trials, bits])
    received = phy.channel.AWGN()(phy.mapping.Mapper("qam", order)(encoder(sent)), noise_variance)
    llrs = phy.mapping.Demapper("app", "qam", order)(received, noise_variance)
    return (decoder(llrs) != sent).any(dim=1).float().mean().item()


@pytest.mark.parametrize(
    ("n_bytes", "order", "snr_db", "trials"), [(30, 2, 1, 400), (500, 2, 1, 60), (500, 6, 10, 60)]
)
def test_block_error_rate_is_no_worse_than_5g(n_bytes, order, snr_db, trials):
    rng = np.random.default_rng(0)
    n_symbols = symbols_needed(n_bytes, order, snr_db)
    ours = 1 - np.mean([arrives(n_bytes, order, n_symbols, snr_db, False, rng) for _ in range(trials)])
    theirs = block_error_rate_5g(cut(n_bytes).bits, n_symbols, order, snr_db, trials)
    print(f"{n_bytes} B in {n_symbols} symbols at {snr_db} dB: ours {ours:.3f}, 5G {theirs:.3f}")
    assert ours <= theirs + 2 * np.sqrt(2 * theirs * (1 - theirs) / trials)
    assert ours < 0.25
