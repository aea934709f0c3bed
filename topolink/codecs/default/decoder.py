"""The default codec's receiving end."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from topolink import threads
from topolink.codecs.base import Reconstruction
from topolink.radio.phy import Segment

from . import levels, preview, refine, transform
from .reconstruction import reconstruct
from .schedule import Assignment, Schedule
from .sparse import Sparse, positions

if TYPE_CHECKING:
    from .codec import DefaultCodec


class DefaultDecoder:
    @threads.serial_blas()
    def __init__(self, codec: "DefaultCodec", bits: bytes, height: int, width: int) -> None:
        self._codec, self._shape = codec, (height, width)
        self._base = codec.planner.read(bits, height, width)
        self._assignments: list[Assignment] = []

    @cached_property
    def _schedule(self) -> Schedule:
        return self._base.schedule()

    @threads.serial_blas()
    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        # The predictor waits until now, when a transmitter in the same process may have freed its memory.
        self._base = self._codec.predict(self._base)
        if self._base.traits.previewed:
            segments = [preview.removed_from(each) if each.index == 0 else each for each in segments]
        seen = reconstruct(self._base, *self._estimate(segments), self._codec.decoder_network, self._shape)
        return replace(seen, spent=self._spent(segments))

    def mend(self, tiles: Sequence[int]) -> None:
        self._schedule.mend(tiles)

    def _estimate(self, segments: Sequence[Segment]) -> tuple[Sparse, Sparse]:
        """The value and the error of each coefficient that was sent, from all that was heard of it."""
        for segment in segments:
            if segment.index == len(self._assignments):
                self._assignments.append(self._schedule.next(len(segment.symbols), segment.scheduled_snr_db))
        where = self._sent_in(segments)
        total, precision = np.zeros((2, len(where)), np.float32)
        for segment in segments:
            sent = self._assignments[segment.index]
            samples, snr = (
                sent.unscattered(each) for each in (segment.symbols.view(np.float32), segment.snr.repeat(2))
            )
            places, weight = where.searchsorted(sent.where), snr * sent.amplitude
            total[places] += weight * samples * math.sqrt(2)
            precision[places] += weight * sent.amplitude
        value, error = refine.estimate(total, levels.variances(self._base.levels.ravel()[where]), precision)
        return Sparse(self._base.levels.shape, where, value), Sparse(self._base.levels.shape, where, error)

    def _sent_in(self, segments: Sequence[Segment]) -> np.ndarray:
        was_sent = np.zeros(self._base.levels.size, bool)
        for segment in segments:
            was_sent[self._assignments[segment.index].where] = True
        return positions(was_sent)

    def _spent(self, segments: Sequence[Segment]) -> np.ndarray:
        spent = np.zeros(self._base.levels.shape[1:3])
        for segment in segments:
            tokens = self._assignments[segment.index].where // transform.COEFFICIENTS
            spent += np.bincount(tokens, minlength=spent.size).reshape(spent.shape) / 2
        return spent
