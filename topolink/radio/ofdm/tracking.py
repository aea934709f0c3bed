"""Timing through a packet: where its symbols lie despite a clock error, dropped samples and dropouts.

Each block of symbols is correlated with its pilots at every lag. The Viterbi algorithm then cuts the packet
into runs of steady timing, and leaves out the blocks that are absent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy import fft, ndimage

from . import cells, modulator
from .acquisition import Lock
from .numerology import CARRIERS, MOST_CLOCK_ERROR, OCCUPANCY
from .packet import PacketFormat

MOST_SLIP = 15_360  # samples that may be dropped or added in all
_USUAL_SLIP = 512  # within which the search starts, to save time
_BLOCK_PILOTS = 32
_LAG_STEP, _WINDOW_STEPS = 4, 3  # a run's echoes and drift lie within their product, in samples
_LEAST_ENERGY = 5.5  # above the noise's mean, at which a block is as likely present as absent
_JUMP_COST = 26.0  # in that energy; a dropout costs half of it at each end
_PROFILE_LAGS = 64  # about a run's own, in which its delay profile is measured
_PASSBAND = 0.53 * OCCUPANCY  # cycles per sample either way
_ABSENT = -1


@dataclass(frozen=True)
class Run:
    """OFDM symbols that arrived with steady timing."""

    first: int
    starts: np.ndarray  # the sample at which each one starts


def block_symbols(packet: PacketFormat) -> int:
    return _BLOCK_PILOTS * packet.numerology.pilot_spacing // CARRIERS


def track(packet: PacketFormat, samples: np.ndarray, lock: Lock, slip: int) -> list[Run]:
    """The runs in samples whose carrier offset is removed. Each reaches a block into its neighbours.

    Args:
        packet: The format.
        samples: (n,) complex64.
        lock: A head in them.
        slip: The most samples by which a run may lie from where the lock puts it.
    """
    numerology, size = packet.numerology, block_symbols(packet)
    spectrum = fft.fft(samples, fft.next_fast_len(len(samples)))
    samples = fft.ifft(spectrum * (abs(fft.fftfreq(len(spectrum))) < _PASSBAND))[: len(samples)]
    pilots = packet.scrambler(lock.header, lock.symbols) * numerology.pilots(lock.symbols)
    heads = {
        start: range(start // size, -(-(start + packet.head_symbols) // size)) for start in packet.head_starts
    }
    locked = heads.pop(lock.head_start)
    for head in heads.values():  # another packet's heads would match too; `_match` needs whole blocks
        pilots[head.start * size : head.stop * size] = 0
    blocks = [
        modulator.plain(numerology, pilots[first : first + size])
        for first in range(0, max(1, lock.symbols - size + 1), size)
    ]
    origin, span = lock.time - lock.head_start * numerology.period, size * numerology.period

    def energies(block: int, lag: int, count: int) -> np.ndarray:
        return _match(samples, blocks[block], origin + block * span + lag, count)

    for reach in sorted({min(slip, _USUAL_SLIP), slip}):
        steps = reach // _LAG_STEP + _WINDOW_STEPS
        path = _viterbi(
            _scores(energies(block, -steps * _LAG_STEP, 2 * steps * _LAG_STEP), block in locked)
            for block in range(len(blocks))
        )
        if _ABSENT not in path:
            break
    found = []
    for state, group in groupby(enumerate(path), lambda pair: pair[1]):
        if state != _ABSENT:
            members, lag = np.array([block for block, _ in group]), (state - steps) * _LAG_STEP
            profiles = [energies(block, lag - _PROFILE_LAGS // 2, _PROFILE_LAGS) for block in members]
            found.append((members, lag, fft.rfft(profiles)))
    drift = _drift([spectra for _, _, spectra in found], MOST_CLOCK_ERROR * span)
    runs = []
    for members, lag, spectra in found:
        centre = lag + _centre(spectra, drift, numerology.prefix)
        symbols = np.arange(max(0, (members[0] - 1) * size), min(lock.symbols, (members[-1] + 2) * size))
        drifted = drift * ((symbols + 0.5) / size - 0.5 - members.mean())
        runs.append(Run(int(symbols[0]), origin + symbols * numerology.period + centre + drifted))
    return runs


def _match(samples: np.ndarray, reference: np.ndarray, start: int, count: int) -> np.ndarray:
    """(count,) squared correlations from `start` on. Their mean is 1 where the reference is absent."""
    if not reference.any():
        return np.full(count, 1 + _LEAST_ENERGY / (OCCUPANCY * _LAG_STEP * _WINDOW_STEPS))  # scores 0
    heard = cells.excerpt(samples, start, count + len(reference) - 1)
    energy = np.r_[0, np.cumsum(np.square(abs(heard), dtype=float))]
    local = np.maximum(energy[len(reference) :] - energy[:count], 1e-6 * energy[-1] + 1e-20) / len(reference)
    size = fft.next_fast_len(len(heard))
    match = fft.ifft(fft.fft(heard, size) * fft.fft(reference, size).conj())[:count]
    return OCCUPANCY * np.square(abs(match)) / (local * np.vdot(reference, reference).real)


def _scores(energies: np.ndarray, locked: bool) -> np.ndarray:
    """The evidence that a block lies in the window about each step. A head that was read lies at lag 0."""
    excess = OCCUPANCY * (energies.reshape(-1, _LAG_STEP).sum(1) - _LAG_STEP)
    scores = _WINDOW_STEPS * ndimage.uniform_filter1d(excess, _WINDOW_STEPS) - _LEAST_ENERGY
    scores[len(scores) // 2 - 1 : len(scores) // 2 + 2] += _JUMP_COST * locked
    return scores


def _viterbi(scores: Iterable[np.ndarray]) -> list[int]:
    """The likeliest step of each block, or `_ABSENT`."""
    totals, steps = np.zeros(1), list[tuple[int, np.ndarray]]()
    for block in scores:
        costs = np.r_[np.full(len(block), _JUMP_COST / 2), 0]  # to enter a state, and again to leave it
        totals = totals if steps else -costs
        best = int((totals - costs).argmax())
        jumped = totals[best] - costs[best] - costs
        steps.append((best, jumped > totals))
        totals = np.maximum(totals, jumped) + np.r_[block, 0]
    path = [int((totals - costs).argmax())]
    for best, has_jumped in reversed(steps[1:]):
        path.append(best if has_jumped[path[-1]] else path[-1])
    return [_ABSENT if state == len(totals) - 1 else state for state in reversed(path)]


def _drift(runs: list[np.ndarray], most: float) -> float:
    """The samples per block by which the delay profiles move: that which makes their sums sharpest."""
    longest = max(map(len, runs), default=0)
    drifts = np.linspace(-most, most, 2 * round(20 * most * longest) + 1) if longest > 8 else np.zeros(1)
    sharpness = np.zeros(len(drifts))
    for spectra in runs:
        size = fft.next_fast_len(16 * len(spectra))
        for harmonic in range(1, _PROFILE_LAGS * 3 // 8):
            power = np.square(abs(fft.fft(spectra[:, harmonic], size)))
            sharpness += np.interp(
                -drifts * harmonic / _PROFILE_LAGS, np.arange(size) / size, power, period=1
            )
    return float(drifts[sharpness.argmax()])


def _centre(spectra: np.ndarray, drift: float, prefix: int) -> int:
    """The lag in the middle of a run's echoes, at the middle of the run."""
    moved = drift * (np.arange(len(spectra)) - (len(spectra) - 1) / 2)
    profile = fft.irfft((spectra * np.exp(2j * np.pi * np.outer(moved, fft.rfftfreq(_PROFILE_LAGS)))).sum(0))
    window = np.hanning(2 * prefix + 1)
    return int(ndimage.convolve1d(profile, window, mode="constant").argmax()) - _PROFILE_LAGS // 2
