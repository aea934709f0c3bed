"""Finding a packet: its preamble at any time and carrier offset, and then its header."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from topolink.radio.modem import Demodulator

from . import bitfields, cells, estimation, modulator
from .interference import without_tones
from .numerology import FFT_SIZE, OCCUPANCY
from .packet import HEADER_ORDER, PACKET_FIELDS, PREAMBLE_SYMBOLS, VERSION, PacketFormat

MOST_OFFSET_CARRIERS = 6
_THRESHOLD = 19  # times the mean of a correlation's power with noise; the header's CRC rejects the rest
_MOST_TRIES = 4
_QUIETEST = 1e-5  # of the samples' mean power; below it, rounding errors would pass for correlations


@dataclass(frozen=True)
class Lock:
    """A header that has passed its CRC, and where it was heard."""

    header: bytes
    version: int  # if it is not `VERSION`, only `time` has a meaning
    symbols: int  # OFDM symbols in the packet
    head_start: int  # the OFDM symbol at which this head starts
    time: int  # the sample at which it does
    frequency: float  # the carrier offset, in cycles per sample
    strength: float  # of the preamble, in units of `_THRESHOLD`


def acquire(packet: PacketFormat, samples: np.ndarray, within: int) -> Lock | None:
    """The strongest head that starts in the first `within` of (n,) complex64 samples, at any level."""
    if not samples.any():
        return None
    samples = without_tones(cells.levelled(samples))
    preamble = modulator.plain(packet.numerology, packet.head_scrambler()[:PREAMBLE_SYMBOLS])
    scores, frequencies = _correlate(cells.excerpt(samples, 0, within + len(preamble)), preamble)
    for _ in range(_MOST_TRIES):
        if scores[time := int(scores[:within].argmax())] < _THRESHOLD:
            break
        frequency = _refined(samples, time, frequencies[time], preamble)
        if lock := _read_head(packet, samples, time, frequency, scores[time] / _THRESHOLD):
            return lock
        scores[max(0, time - FFT_SIZE // 2) : time + FFT_SIZE // 2] = 0
    return None


def _correlate(samples: np.ndarray, preamble: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each start: the best normalised correlation over all carrier offsets, and its offset."""
    size = fft.next_fast_len(len(samples))
    spectrum, matched = fft.fft(samples, size), fft.fft(preamble, size).conj()
    step = max(1, size // (2 * len(preamble)))
    most = MOST_OFFSET_CARRIERS * size // FFT_SIZE // step * step
    best, shifts = np.zeros(size, np.float32), np.zeros(size)
    for shift in range(-most, most + 1, step):
        match = abs(fft.ifft(np.roll(spectrum, -shift) * matched))
        shifts[match > best] = shift
        np.maximum(best, match, out=best)
    power = np.square(abs(cells.excerpt(samples, 0, size)), dtype=float)
    local = ndimage.uniform_filter1d(power, len(preamble), mode="wrap", origin=-(len(preamble) // 2))
    return OCCUPANCY * np.square(best) / (len(preamble) * np.maximum(local, _QUIETEST)), shifts / size


def _refined(samples: np.ndarray, time: int, frequency: float, reference: np.ndarray) -> float:
    """The carrier offset near `frequency` at which the samples match a known waveform best."""
    product = cells.shifted(cells.excerpt(samples, time, len(reference)), -frequency) * reference.conj()
    offsets = fft.fftfreq(64 * len(reference))
    match = abs(fft.fft(product, len(offsets))) * (abs(offsets) < 0.25 / FFT_SIZE)
    return frequency + float(offsets[match.argmax()])


def _read_head(
    packet: PacketFormat, samples: np.ndarray, time: int, frequency: float, strength: float
) -> Lock | None:
    numerology, is_header = packet.numerology, packet.is_header()
    scrambler, period = packet.head_scrambler(), numerology.period
    tuned = cells.shifted(cells.excerpt(samples, time, packet.head_symbols * period), -frequency)
    heard = cells.levelled(cells.read(numerology, tuned, np.arange(packet.head_symbols) * period))
    heard *= scrambler.conj()
    known = (~is_header).astype(np.complex64)
    channel = estimation.estimate(numerology, heard, known, 0)
    symbols, snr = estimation.estimate(numerology, heard, known, 0, channel.noise).equalise(heard)
    demodulator = Demodulator(packet.coded_bytes, HEADER_ORDER)
    demodulator.add(0, symbols[is_header], snr[is_header])
    if (coded := demodulator.decode()) is None:
        return None
    version, copy, count = bitfields.unpack(PACKET_FIELDS, coded).values()
    if version != VERSION:
        return Lock(b"", version, packet.head_symbols, 0, time, frequency, strength)
    if copy >= len(packet.heads(count)):
        return None
    frequency = _refined(
        samples, time, frequency, modulator.plain(numerology, packet.head(coded) * scrambler)
    )
    return Lock(
        coded[-packet.header_bytes :], version, count, packet.head_starts[copy], time, frequency, strength
    )
