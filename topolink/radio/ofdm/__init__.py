"""The OFDM waveform: a coded header and data symbols <-> complex baseband samples.

Sending:    multiplex -> packet -> modulator -> frontend
Receiving:  frontend -> interference -> acquisition -> demodulator -> multiplex
            The demodulator runs tuning -> tracking -> cells or echoes -> estimation.
"""
