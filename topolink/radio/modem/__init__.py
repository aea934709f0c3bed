"""The digital modem: CRC, rate-compatible LDPC and non-uniform QAM, with more parity on request.

payload -> blocks with CRCs -> LDPC codewords -> interleaver, scrambler -> QAM -> endless symbol stream
"""

from topolink.radio.modem.demodulator import Demodulator
from topolink.radio.modem.modulator import Modulator
from topolink.radio.modem.qam import ORDERS
from topolink.radio.modem.rates import choose_order, symbols_needed

__all__ = ["ORDERS", "Demodulator", "Modulator", "choose_order", "symbols_needed"]
