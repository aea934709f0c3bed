"""The default codec's two ends, as the link sees them."""

import json
import math
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from topolink.codecs.base import Codec, Encoder, EncodingPlan, Goal, Reconstruction
from topolink.models import Model
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.sources.images import quality

from . import lattice, levels, refine, transform
from .plan import Planner
from .schedule import Assignment, Schedule
from .split import Aim
from .tiling import Tile, by_tiles

GAINS_FILE = "gains.json"
_ROWS_AT_ONCE = 4
_ANALOG_PILOT_BOOST = 3  # without a base layer, a wrong gain scales the whole picture


class DefaultCodec(Codec):
    """Either network may be set to None, to see what it adds."""

    model_kind, models_error, hybrid = "default", True, True

    def __init__(self, model: Model) -> None:
        self.planner = model.once(_planner)
        self.gains_db = model.once(_gains_db)
        self.encoder_network: refine.Network | None = partial(model.run, "encoder")
        self.decoder_network: refine.Network | None = partial(model.run, "decoder")

    @classmethod
    def build(cls, model: Model) -> Self:
        return cls(model)

    def encoder(self, image: np.ndarray) -> "DefaultEncoder":
        return DefaultEncoder(self, image)

    def decoder(self, bits: bytes, *shape: int) -> "DefaultDecoder":
        return DefaultDecoder(self, bits, *shape)


class AnalogCodec(DefaultCodec):
    """The same without its base layer."""

    hybrid = False


class DefaultEncoder(Encoder):
    def __init__(self, codec: DefaultCodec, image: np.ndarray) -> None:
        self._codec, self._image = codec, image
        self._size = math.prod(transform.grid(*image.shape[:2])) * transform.COEFFICIENTS

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        hybrid = self._codec.hybrid and goal.feedback
        self._gain_db = self._codec.gains_db["hybrid" if hybrid else "analog"]
        distortion = None if goal.psnr_db is None else self._distortion(goal.psnr_db)
        self._plan = plan = self._codec.planner.plan(
            self._image[None], link_estimate, Aim(goal.symbols, distortion, hybrid)
        )
        self._schedule, self._started = Schedule(plan.base.levels, plan.residual), False
        analog = max(0, goal.symbols - link_estimate.symbols_for(len(plan.bits)))
        if goal.psnr_db is not None:
            analog = self.symbols_for(goal.psnr_db, link_estimate, analog)
        surprise_db = self._schedule.groups.surprise_db(analog, link_estimate.analog_snr)
        return EncodingPlan(plan.bits, analog, 1 if hybrid else _ANALOG_PILOT_BOOST, surprise_db)

    def forecast_db(self) -> float:
        mse = self._schedule.groups.distortion(0, 1.0) / self._size
        return quality.psnr_of(rounded(mse / 10 ** (self._gain_db / 10)))

    def symbols_for(self, psnr_db: float, link_estimate: LinkEstimate, most: int) -> int:
        return self._schedule.groups.symbols_for(self._distortion(psnr_db), link_estimate.analog_snr, most)

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        sent = self._schedule.next(count, snr_db)
        values = self._plan.residual.ravel()[sent.where]
        if self._codec.encoder_network and not self._started:  # later bursts mend what this one leaves
            values += self._shaping(self._codec.encoder_network, sent, snr_db)
        self._started = True
        samples = np.zeros(2 * count, np.float32)
        samples[: len(sent.where)] = values * sent.amplitude * math.sqrt(0.5)
        return samples.view(np.complex64)

    def _shaping(self, network: refine.Network, sent: Assignment, snr_db: int) -> np.ndarray:
        """What the network adds to each value that is sent."""
        residual, base = self._plan.residual, self._plan.base
        before = levels.variances(base.levels.ravel()[sent.where])
        after = refine.remaining(before, np.square(sent.amplitude) * levels.linear_snr(snr_db))
        lost = np.ones_like(residual)  # the share of each coefficient, and of its variance
        lost.ravel()[sent.where] = after / before

        def propose(tile: Tile) -> np.ndarray:
            token_bases, variance = (
                tile.token_bases(base.token_bases),
                levels.variances(tile.tokens(base.levels)),
            )
            pictures = refine.foresight(
                token_bases,
                tile.picture(base.base_layer) + tile.picture(residual),
                tile.picture(residual, lost),
            )
            return refine.proposal(
                network, token_bases, pictures, tile.tokens(residual), variance, variance * tile.tokens(lost)
            )

        return np.sqrt(after) * by_tiles(propose, residual.shape).ravel()[sent.where]

    def _distortion(self, psnr_db: float) -> float:
        """The linear code's summed squared error at which the finished picture has this PSNR."""
        mse = quality.mse_of(psnr_db)
        return max(mse - quality.ROUNDING_MSE, mse / 2) * 10 ** (self._gain_db / 10) * self._size


class DefaultDecoder:
    def __init__(self, codec: DefaultCodec, bits: bytes, height: int, width: int) -> None:
        self._network, self._shape = codec.decoder_network, (height, width)
        self._base = codec.planner.read(bits, height, width)
        self._schedule = Schedule(self._base.levels)
        self._assignments: list[Assignment] = []

    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        linear, correction, modelled_mse = self._refined(segments)
        correction_mse = (
            0.0 if correction is None else float(np.vdot(correction, correction)) / correction.size
        )
        planes = linear if correction is None else self._base.token_bases.synthesise(correction) + linear
        del correction
        traits = self._base.traits
        if traits.jpeg_steps is not None:
            lattice.snap(planes[0], traits.jpeg_steps, modelled_mse)

        def picture(of: np.ndarray) -> np.ndarray:
            return transform.to_images(of, traits.means, *self._shape)[0]

        spent = self._spent(segments)
        return Reconstruction(
            picture(planes), lambda: picture(linear), rounded(modelled_mse), correction_mse, spent
        )

    def _refined(self, segments: Sequence[Segment]) -> tuple[np.ndarray, np.ndarray | None, float]:
        """The linear picture, the coefficients that the network adds, and the former's expected MSE."""
        base, network = self._base, self._network
        value, error = self._estimate(segments)
        linear = base.token_bases.synthesise(base.base_layer + value)

        if not network:
            return linear, None, float(error.mean())

        def propose(tile: Tile) -> np.ndarray:
            variance = levels.variances(tile.tokens(base.levels))
            return refine.proposal(
                network,
                tile.token_bases(base.token_bases),
                tile.pixels(linear),
                tile.tokens(value),
                variance,
                tile.tokens(error),
            )

        modelled_mse, proposed = float(error.mean()), by_tiles(propose, value.shape)
        correction = np.sqrt(error, out=error)
        correction *= proposed
        return linear, correction, modelled_mse

    def _estimate(self, segments: Sequence[Segment]) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's value and error, from all that was heard of it."""
        total, precision = np.zeros_like(self._base.base_layer), np.zeros_like(self._base.base_layer)
        for segment in segments:
            if segment.index == len(self._assignments):
                self._assignments.append(self._schedule.next(len(segment.symbols), segment.scheduled_snr_db))
            sent = self._assignments[segment.index]
            weight = segment.snr.repeat(2)[: len(sent.where)] * sent.amplitude
            total.ravel()[sent.where] += (
                weight * segment.symbols.view(np.float32)[: len(weight)] * math.sqrt(2)
            )
            precision.ravel()[sent.where] += weight * sent.amplitude
        for start in range(0, total.shape[1], _ROWS_AT_ONCE):  # in place
            rows = np.s_[:, start : start + _ROWS_AT_ONCE]
            total[rows], precision[rows] = refine.estimate(
                total[rows], levels.variances(self._base.levels[rows]), precision[rows]
            )
        return total, precision

    def _spent(self, segments: Sequence[Segment]) -> np.ndarray:
        spent = np.zeros(self._base.levels.shape[1:3])
        for segment in segments:
            tokens = self._assignments[segment.index].where // transform.COEFFICIENTS
            spent += np.bincount(tokens, minlength=spent.size).reshape(spent.shape) / 2
        return spent


def rounded(mse: float) -> float:
    """Roughly what an error becomes once pixels are rounded to whole numbers."""
    return mse + min(mse, quality.ROUNDING_MSE)


def _planner(model: Model) -> Planner:
    return Planner(model.tables("tables"))


def _gains_db(model: Model) -> dict[str, float]:
    """What the networks typically add to the linear code, by form."""
    return json.loads(model.read(GAINS_FILE))
