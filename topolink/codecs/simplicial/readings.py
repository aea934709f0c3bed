"""What the rows say before any message is passed: each alone, and twins together."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from .rows import Ladder

_SHARPEST_SNR = 200.0  # beyond it a small error in the gain would look like distortion
_SAMPLE, _EM_STEPS = 1500, 6
_CHUNK = 512
_LOG_RANGE = 40.0


class Readings:
    """A row is a level's codeword, or else Gaussian junk; both come with noise."""

    def __init__(self, ladder: Ladder, heard: np.ndarray, snr: np.ndarray, twins: np.ndarray) -> None:
        """`heard` is each symbol times its `snr`, both (simplices, len(TURNS)). Twins share a number."""
        mean, snr = heard / np.maximum(snr, 1e-20), np.minimum(snr, _SHARPEST_SNR)
        self.arrived = snr.any(1)
        self.sharpness = np.log1p(snr).sum(1)
        self._codebook = ladder.codebook.view(np.float32)
        self._pull = np.ascontiguousarray(2 * snr * mean, np.complex64).view(np.float32)
        self._offset = (np.log1p(snr) - snr - np.square(snr * abs(mean)) / (1 + snr)).sum(1, np.float32)
        self.prior, self.junk_share = self._fit_prior()

        self.own, self.consensus = np.zeros((2, len(twins)), np.intp)
        self.own_belief, self.consensus_belief, self.suspicion = np.zeros((3, len(twins)), np.float32)
        for rows, local, voting in _chunks(twins, self.arrived):
            self._read(rows, local, voting)

    def log_odds(self, levels: np.ndarray) -> np.ndarray:
        """For (simplices, k) levels: how much likelier each makes the row than junk does."""
        match = [np.einsum("ij,ij->i", self._codebook[column], self._pull) for column in levels.T]
        return np.stack(match, 1) + self._offset[:, None]

    def _odds(self, rows: np.ndarray) -> np.ndarray:
        """(rows, levels): the odds of every level against junk."""
        log_odds = self._pull[rows] @ self._codebook.T
        log_odds += self._offset[rows, None]
        return np.exp(log_odds.clip(-_LOG_RANGE, _LOG_RANGE, out=log_odds), out=log_odds)

    def _fit_prior(self) -> tuple[np.ndarray, float]:
        """How common each level is, and junk, by expectation-maximisation on a sample of the rows."""
        rows = np.flatnonzero(self.arrived)
        odds = self._odds(rows[:: len(rows) // _SAMPLE + 1])
        vague = 1 / (4 + np.arange(odds.shape[1], dtype=np.float32))
        vague /= vague.sum()
        prior, junk = vague, 0.25
        for _ in range(_EM_STEPS):
            inverse = 1 / (junk + (1 - junk) * (odds @ prior))
            counts = (1 - junk) * prior * (inverse @ odds) + 20 * vague
            prior, junk = counts / counts.sum(), float(junk * inverse.sum() + 0.5) / (len(odds) + 1)
        return prior, junk

    def _read(self, rows: np.ndarray, twins: np.ndarray, voting: np.ndarray) -> None:
        odds, junk = self._odds(rows), self.junk_share
        genuine = (1 - junk) * (odds @ self.prior)
        self.suspicion[rows] = self.arrived[rows] * junk / (junk + genuine)
        odds *= 1 - junk
        odds += junk
        weighed = odds * self.prior
        self.own[rows] = best = weighed.argmax(1)
        self.own_belief[rows] = weighed[np.arange(len(rows)), best] / (junk + genuine)

        ballots = sparse.csr_array((voting.astype(np.float32), (twins, np.arange(len(rows)))))
        odds += 0.03 * genuine[:, None]  # twins differ where a smaller group hides inside a facet
        votes = ballots @ np.log(odds, out=odds) + np.log(self.prior)
        votes = np.exp(np.maximum(votes - votes.max(1, keepdims=True), -_LOG_RANGE))
        self.consensus[rows], self.consensus_belief[rows] = votes.argmax(1)[twins], 1 / votes.sum(1)[twins]


def _chunks(twins: np.ndarray, arrived: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """A few hundred rows at a time, twins together: the rows, their numbers from 0, and which arrived."""
    rows = np.argsort(twins, kind="stable")
    wanted = np.arange(0, len(rows), _CHUNK)
    first = np.searchsorted(twins[rows], twins[rows[wanted]])
    for start, end in pairwise(np.unique([*np.maximum(first, wanted - _CHUNK), len(rows)])):
        part = rows[start:end]
        yield part, twins[part] - twins[part[0]], arrived[part]
