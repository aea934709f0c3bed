"""The OFDM waveform: a coded header and data symbols <-> complex baseband samples.

Sending:    multiplex -> packet -> modulator
Receiving:  tones -> acquisition -> tuning -> tracking -> cells, echoes -> estimation -> demodulator -> multiplex
"""
