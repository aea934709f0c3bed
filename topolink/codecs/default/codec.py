"""The default codec's two ends, as the link sees them."""

import json
import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from topolink import threads
from topolink.codecs.base import Codec, Encoder, EncodingPlan, Foresight, Goal, Reconstruction
from topolink.models import Model
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.sources.images import quality

from . import levels, preview, refine, tiling, transform
from .bases import AREA
from .plan import Base, Planner
from .reconstruction import reconstruct, rounded
from .schedule import Assignment
from .sparse import Index, Sparse
from .split import Aim
from .tiling import PROPOSAL_STEP, Tile

GAINS_FILE = "gains.json"
_BOOST_PER_DB, _MOST_BOOST = 0.9, 8  # grades, for a shortfall that the full forecast still shows
_UNMENDED_SHARE = 0.25  # of the weighted distortion that naming a tile adds; the next burst removes the rest
_NOISE_SLOPE, _NOISE_RESERVE_DB = 1.3, 0.1  # of a burst against excess noise, since late symbols gain less
_PILOT_BOOST = 3  # where a wrong gain would scale the whole picture, or fail bits that nothing will mend


class DefaultCodec(Codec):
    """Any network may be set to None, to see what it adds."""

    model_kind, models_error, keeps_features, hybrid = "default", True, True, True

    def __init__(self, model: Model) -> None:
        self.planner = model.once(_planner)
        self.gains_db = model.once(_gains_db)
        self.encoder_network: refine.Network | None = partial(model.run, "encoder")
        self.decoder_network: refine.Network | None = partial(model.run, "decoder")
        self.predictor_network: refine.Network | None = (
            partial(model.run, "predictor") if "predictor.onnx" in model.file_names else None
        )

    @classmethod
    def build(cls, model: Model) -> Self:
        return cls(model)

    def encoder(self, image: np.ndarray) -> "DefaultEncoder":
        return DefaultEncoder(self, image)

    def decoder(self, bits: bytes, *shape: int) -> "DefaultDecoder":
        return DefaultDecoder(self, bits, *shape)

    def preview(self, segment: Segment, *shape: int) -> Reconstruction | None:
        image = preview.decode(segment, *shape)
        return None if image is None else Reconstruction(image)

    def predict(self, base: Base) -> Base:
        """With the mean that the base layer predicts for each residual."""
        prior, network = base.prior, self.predictor_network
        if prior is None or not network:
            return base
        planes = tiling.synthesis(base.axes, base.base_layer.__getitem__)

        def propose(tile: Tile) -> np.ndarray:
            at = tile.seen.tokens
            before, left = levels.variances(prior[at]), levels.variances(base.levels[at])
            return refine.proposal(
                network, base.axes[at], planes(tile.seen), base.base_layer[at], before, left
            )

        return replace(base, means=tiling.proposals(propose, prior.shape), prior=None)


class AnalogCodec(DefaultCodec):
    """The same without its base layer."""

    hybrid = False


class DefaultEncoder(Encoder):
    def __init__(self, codec: DefaultCodec, image: np.ndarray) -> None:
        self._codec, self._image = codec, image
        self._size = math.prod(transform.grid(*image.shape[:2])) * transform.COEFFICIENTS

    @threads.serial_blas()
    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        hybrid = self._codec.hybrid
        self._gain_db = self._codec.gains_db["hybrid" if hybrid else "analog"]
        planner, grades = self._codec.planner, None
        distortion = None if goal.psnr_db is None else self._distortion(goal.psnr_db)
        predicted = 10 ** (self._codec.gains_db.get("predictor", 0) * hybrid / 10)
        aim = Aim(goal.symbols, distortion and distortion * predicted, hybrid, not goal.feedback)
        if goal.shortfall:
            grades, aim = planner.emphasise(self._image, link_estimate, aim, goal.shortfall, goal.usual_mse)
        plan = planner.plan(self._image[None], link_estimate, aim, grades)
        self._plan = plan = plan.with_means(self._codec.predict(plan.base))
        self._schedule, self._started = plan.base.schedule(plan.residual), False
        snr, foresight, self._allowed = link_estimate.analog_snr, None, math.inf
        analog = room = max(0, goal.symbols - link_estimate.symbols_for(len(plan.bits)))
        if goal.psnr_db is not None:
            analog = self.symbols_for(goal.psnr_db, link_estimate, room)
        if aim.outcome:
            analog = min(room, max(analog, plan.analog))
        if goal.shortfall:
            foresight = self._foresee(analog, link_estimate)
            if analog < room:
                analog = min(room, self._boost(goal.shortfall(foresight), analog, snr))
            self._allowed = self._schedule.groups.as_weighted(modelled=True).distortion(analog, snr)
        return EncodingPlan(
            self._plan.bits,
            analog,
            1 if hybrid and goal.feedback else _PILOT_BOOST,
            self._schedule.groups.surprise_db(analog, snr),
            foresight=foresight,
        )

    def _boost(self, shortfall_db: np.ndarray, analog: int, snr: float) -> int:
        """Emphasise what the draft missed. Returns the analog symbols that leave the rest as it was."""
        before = self._schedule.groups
        grades = np.ceil(_BOOST_PER_DB * shortfall_db).clip(0, _MOST_BOOST)
        self._plan = plan = self._plan.boosted(grades[None].astype(int))
        self._schedule, weakest = plan.base.schedule(plan.residual), before.weakest(analog, snr)
        return analog + self._schedule.groups.symbols_down_to(weakest) - before.symbols_down_to(weakest)

    def mend(self, tiles: Sequence[int], excess_noise_db: float) -> None:
        before = self._schedule.groups.as_weighted(modelled=True).distortion(0, 1.0)
        self._schedule.mend(tiles)
        added = self._schedule.groups.as_weighted(modelled=True).distortion(0, 1.0) - before
        lower_db = excess_noise_db and _NOISE_SLOPE * excess_noise_db + _NOISE_RESERVE_DB
        self._allowed = (before + _UNMENDED_SHARE * added) / 10 ** (lower_db / 10)

    def symbols_owed(self, link_estimate: LinkEstimate, most: int) -> int:
        return self._schedule.groups.as_weighted(modelled=True).symbols_for(
            self._allowed, link_estimate.analog_snr, most
        )

    def _foresee(self, analog: int, link_estimate: LinkEstimate) -> Foresight:
        """Decode the first burst as it would arrive without noise."""
        base, snr_db = self._plan.base, link_estimate.analog_snr_db
        sent = deepcopy(self._schedule).next(analog, snr_db)
        before = levels.variances(base.levels.ravel()[sent.where])
        after = refine.remaining(before, np.square(sent.amplitude) * np.float32(link_estimate.analog_snr))
        value = (1 - after / before) * self._plan.residual.ravel()[sent.where]
        noise = np.bincount(sent.where // AREA, after * (1 - after / before), base.levels.size // AREA)
        estimate, error = (Sparse(base.levels.shape, sent.where, each) for each in (value, after))
        seen = reconstruct(base, estimate, error, self._codec.decoder_network, self._image.shape[:2])
        return Foresight(
            seen.image,
            base.axes.colours.pixel_noise(noise.reshape(*base.emphasis.shape, 3))[0],
            seen.weighted_mse,
        )

    def forecast_db(self) -> float:
        mse = self._schedule.groups.distortion(0, 1.0) / self._size
        return quality.psnr_of(rounded(mse / 10 ** (self._gain_db / 10)))

    def symbols_for(self, psnr_db: float, link_estimate: LinkEstimate, most: int) -> int:
        return self._schedule.groups.symbols_for(self._distortion(psnr_db), link_estimate.analog_snr, most)

    @threads.serial_blas()
    def analog(self, count: int, snr_db: int) -> np.ndarray:
        head = preview.length(count) * (self._plan.base.traits.previewed and not self._started)
        sent = self._schedule.next(count - head, snr_db)
        values = self._plan.residual.ravel()[sent.where]
        if self._codec.encoder_network and not self._started:  # later bursts mend what this one leaves
            values += self._shaping(self._codec.encoder_network, sent, snr_db)
        self._started = True
        samples = np.zeros(2 * (count - head), np.float32)
        samples[: len(sent.where)] = (values * sent.amplitude * math.sqrt(0.5))[sent.order()]
        return (
            np.r_[preview.encode(self._image, head), samples.view(np.complex64)]
            if head
            else samples.view(np.complex64)
        )

    def _shaping(self, network: refine.Network, sent: Assignment, snr_db: int) -> np.ndarray:
        """What the network adds to each value that is sent."""
        residual, base = self._plan.residual, self._plan.base
        before = levels.variances(base.levels.ravel()[sent.where])
        after = refine.remaining(before, np.square(sent.amplitude) * levels.linear_snr(snr_db))
        shares = Sparse(residual.shape, sent.where, after / before)

        def lost(at: Index) -> np.ndarray:
            """The share of each coefficient, and of its variance."""
            return shares.over(np.ones_like(residual[at], order="C"), at)

        def propose(tile: Tile) -> np.ndarray:
            at, original = tile.seen.tokens, transform.to_planes(self._image[None, *tile.seen.pixels])
            pictures, variance = (
                refine.foresight(original, missing(tile.seen)),
                levels.variances(base.levels[at]),
            )
            return refine.proposal(
                network, base.axes[at], pictures, residual[at], variance, variance * lost(at)
            )

        missing = tiling.synthesis(base.axes, lambda at: residual[at] * lost(at))
        return np.sqrt(after) * PROPOSAL_STEP * tiling.proposals(propose, residual.shape).ravel()[sent.where]

    def _distortion(self, psnr_db: float) -> float:
        """The linear code's summed squared error at which the finished picture has this PSNR."""
        mse = quality.mse_of(psnr_db)
        return max(mse - quality.ROUNDING_MSE, mse / 2) * 10 ** (self._gain_db / 10) * self._size


class DefaultDecoder:
    @threads.serial_blas()
    def __init__(self, codec: DefaultCodec, bits: bytes, height: int, width: int) -> None:
        self._network, self._shape = codec.decoder_network, (height, width)
        self._base = codec.predict(codec.planner.read(bits, height, width))
        self._schedule = self._base.schedule()
        self._assignments: list[Assignment] = []

    @threads.serial_blas()
    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        if self._base.traits.previewed:
            segments = [preview.removed_from(each) if each.index == 0 else each for each in segments]
        seen = reconstruct(self._base, *self._estimate(segments), self._network, self._shape)
        return replace(seen, spent=self._spent(segments))

    def mend(self, tiles: Sequence[int]) -> None:
        self._schedule.mend(tiles)

    def _estimate(self, segments: Sequence[Segment]) -> tuple[Sparse, Sparse]:
        """The value and the error of each coefficient that was sent, from all that was heard of it."""
        for segment in segments:
            if segment.index == len(self._assignments):
                self._assignments.append(self._schedule.next(len(segment.symbols), segment.scheduled_snr_db))
        was_sent = np.zeros(self._base.levels.size, bool)
        for segment in segments:
            was_sent[self._assignments[segment.index].where] = True
        where = np.flatnonzero(was_sent)
        total, precision = np.zeros((2, len(where)), np.float32)
        for segment in segments:
            sent = self._assignments[segment.index]
            order = sent.order()
            places, amplitude = where.searchsorted(sent.where)[order], sent.amplitude[order]
            weight = segment.snr.repeat(2)[: len(order)] * amplitude
            total[places] += weight * segment.symbols.view(np.float32)[: len(order)] * math.sqrt(2)
            precision[places] += weight * amplitude
        value, error = refine.estimate(total, levels.variances(self._base.levels.ravel()[where]), precision)
        return Sparse(self._base.levels.shape, where, value), Sparse(self._base.levels.shape, where, error)

    def _spent(self, segments: Sequence[Segment]) -> np.ndarray:
        spent = np.zeros(self._base.levels.shape[1:3])
        for segment in segments:
            tokens = self._assignments[segment.index].where // transform.COEFFICIENTS
            spent += np.bincount(tokens, minlength=spent.size).reshape(spent.shape) / 2
        return spent


def _planner(model: Model) -> Planner:
    return Planner(model.tables("tables"))


def _gains_db(model: Model) -> dict[str, float]:
    """What the networks typically add to the linear code, by form."""
    return json.loads(model.read(GAINS_FILE))
