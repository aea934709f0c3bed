"""An image's plan: its bits, and the residual that they leave to analog symbols.

The bits are range-coded: traits, side information, steps, base layer, boost.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from topolink import threads
from topolink.codecs.base import Shortfall
from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform, bytes_of, decoding
from topolink.radio.link_estimate import LinkEstimate

from . import draft, emphasis, formats, lattice, levels, tiling, transform
from .base_layer import NO_BASE_LAYER, BaseLayerCoder, Members, Steps
from .bases import Transform
from .colours import Colours
from .schedule import Schedule
from .side_info import Prior, SideInfo
from .sparse import Index, Sparse
from .split import Aim, Outcome, Split, best_split, most_digital, usual_split
from .tiling import PROPOSAL_STEP

_SURVEY_TIER, _SURVEY_FLOOR = 2, 25.0
_TIER_BITS = (0, 4, 13, 16, 55)  # a tier pays for itself from this many bits of budget per token
_FLOOR_SHARE, _FLOOR_SNR = 0.8, 20  # put the classes' variance floor near the error that will be left
_SURVEY_BITS = 4  # typical bits per token of a class map
_EMPHASIS_TIER = 3  # at least, since small things need fitting classes however little the rest costs
_OUT_OF_REACH = 1.2  # times the distortion wanted, in the survey
_SAMPLED_TOKENS = 100
_IDEAL_BITS, _IDEAL_ERROR = (
    0.6,
    0.5,
)  # of a coder that knew each energy, as shares of the real bits and of the water
_FREE_SHARE = 0.18  # of that water
_LATTICE_FROM_BYTES = 4000  # a smaller budget gains less from a lattice than its steps cost


@dataclass(frozen=True)
class Traits:
    """What the message says ahead of the side information."""

    means: np.ndarray  # (n, 3)
    jpeg_steps: np.ndarray | None
    grades: np.ndarray  # of emphasis, for each token
    colours: Colours
    previewed: bool  # the first analog symbols start with a preview

    def write(self, coder: RangeEncoder) -> None:
        coder.encode(self.means.ravel().astype(np.int32), Uniform(256))
        lattice.write(self.jpeg_steps, coder)
        emphasis.write(self.grades, coder)
        self.colours.write(coder)
        coder.encode(int(self.previewed), Uniform(2))

    @classmethod
    def read(cls, coder: RangeDecoder, shape: tuple[int, ...]) -> "Traits":
        means = coder.decode(Uniform(256), 3).astype(np.uint8)[None]
        jpeg_steps, grades = lattice.read(coder), emphasis.read(coder, shape)
        return cls(means, jpeg_steps, grades, Colours.read(coder, shape), bool(coder.decode(Uniform(2))))


@dataclass(frozen=True)
class Base:
    """What the bits tell the receiver. Arrays are (n, h, w, 768)."""

    traits: Traits
    axes: Transform
    base_layer: Sparse
    levels: np.ndarray  # of the residual, which is the coefficients less the base layer
    emphasis: np.ndarray  # (n, h, w) levels
    prior: np.ndarray | None  # the levels before the base layer, for the predictor; None if that is empty
    boost: np.ndarray  # (n, h, w) grades of further emphasis, for the analog symbols alone
    predictions: np.ndarray  # int8: the residual's predicted mean, in `PROPOSAL_STEP`s of its deviation

    def expected(self, at: Index) -> np.ndarray:
        """The coefficients, as far as the bits tell."""
        return self.predicted(at) + self.base_layer[at]

    def predicted(self, at: Index) -> np.ndarray:
        return levels.deviations(self.levels[at]) * PROPOSAL_STEP * self.predictions[at]

    def schedule(self, residual: np.ndarray | None = None) -> Schedule:
        return Schedule(self.levels, self.emphasis + emphasis.of_grades(self.boost), residual)


@dataclass(frozen=True)
class Plan:
    coder: RangeEncoder  # holds all but the boost, which can be chosen once the rest is known
    base: Base
    residual: np.ndarray
    analog: int = 0  # the symbols that the aim was forecast to need

    @cached_property
    def bits(self) -> bytes:
        emphasis.write(self.base.boost, coder := self.coder.clone())
        return bytes_of(coder)

    def with_predictions(self, base: Base) -> "Plan":
        """Take what that base predicts off the residual, in place."""

        def subtract(tile: tiling.Tile) -> None:
            self.residual[tile.tokens] -= base.predicted(tile.tokens)

        threads.each(subtract, tiling.tiles(*base.emphasis.shape[1:]))
        return replace(self, base=base)

    def boosted(self, grades: np.ndarray) -> "Plan":
        return replace(self, base=replace(self.base, boost=grades))


@dataclass(frozen=True)
class _Survey:
    """A first look at the coefficients, with a coarse tier."""

    colours: Colours
    spectrum: np.ndarray
    split: Split
    tier: int  # the richest that pays
    floor: float  # of the classes' variances


class Planner:
    def __init__(self, tables: Mapping[str, np.ndarray]) -> None:
        tables = formats.upgraded(tables)
        self._prior, self._base_layer = Prior(tables), BaseLayerCoder(tables)
        self._rotates_colours = bool(tables["rotates_colours"][0])

    def plan(
        self, images: np.ndarray, link_estimate: LinkEstimate, aim: Aim, grades: np.ndarray | None = None
    ) -> Plan:
        """Plan (n, H, W, 3) uint8 images as one message; the shortest there is, if none fits the aim."""
        coefficients, means = tiling.analyse(images)
        snapped = grades is None  # a pull to the wrong point of a JPEG lattice would make a feature
        grades = np.zeros(coefficients.shape[:3], int) if grades is None else grades
        emphasis.amplify(coefficients, emphasis.of_grades(grades))
        survey = self._survey(coefficients, link_estimate, aim)
        worthwhile = (
            snapped
            and len(images) == 1
            and link_estimate.bytes_in(survey.split.symbols) >= _LATTICE_FROM_BYTES
        )
        traits = Traits(
            means, lattice.find(images[0]) if worthwhile else None, grades, survey.colours, aim.previewed
        )
        most = (most_digital(link_estimate, aim) + aim.symbols) / 2
        for tier in reversed(range(max(survey.tier, _EMPHASIS_TIER * bool(grades.any())) + 1)):
            side_info, histogram = self._prior.describe(coefficients, tier, survey.floor, survey.spectrum)
            header = self._header(traits, side_info)
            split = best_split(self._base_layer, histogram, header.num_bits(), link_estimate, aim)
            steps = split.steps
            for attempt in dict.fromkeys((steps, Steps(min(steps.coarse + 4, NO_BASE_LAYER)), Steps())):
                plan = self._finish(header.clone(), coefficients, traits, side_info, attempt)
                if link_estimate.symbols_for(len(plan.bits)) <= most:
                    return _settled(replace(plan, analog=split.analog))
            if not tier and link_estimate.symbols_for(len(plan.bits)) < aim.symbols:
                return _settled(plan)
            plan.base.axes.bases.apply(coefficients, back=True)
        # The shortest message is the same for every aim.
        emphasis.amplify(traits.colours.apply(coefficients, back=True), emphasis.of_grades(grades), -1)
        traits = replace(traits, grades=0 * grades, colours=Colours.plain(grades.shape))
        bare = replace(side_info, spectrum=0 * side_info.spectrum)
        return _settled(self._finish(self._header(traits, bare), coefficients, traits, bare, Steps()))

    def emphasise(
        self, image: np.ndarray, link_estimate: LinkEstimate, aim: Aim, shortfall: Shortfall, mse: float
    ) -> tuple[np.ndarray | None, Aim]:
        """The grades that remove the shortfall, and the aim with them. None, if the aim is out of reach.

        They start from a picture that meets both the aim and the `mse`.
        """
        coefficients, means = tiling.analyse(image[None])
        survey = self._survey(coefficients, link_estimate, aim)
        if aim.distortion is None or survey.split.distortion > _OUT_OF_REACH * aim.distortion:
            return None, aim
        distortion = min(aim.distortion, mse * coefficients.size)
        # A sparse picture may meet its PSNR with nothing sent, which would leave emphasis nothing to act on.
        usual = usual_split(self._base_layer, link_estimate, distortion / coefficients.size, aim.hybrid)
        floor = min(survey.floor, _class_floor(usual, link_estimate) * draft.MOST_EASED)
        describe = partial(
            self._prior.sketch, tier=max(survey.tier, _EMPHASIS_TIER), floor=floor, spectrum=survey.spectrum
        )
        outcome = Outcome.of(usual, self._base_layer)
        grades, outcome = draft.emphasise(
            image, coefficients, means, survey.colours, describe, outcome, distortion, shortfall
        )
        return grades, replace(aim, distortion=distortion, outcome=outcome)

    def read(self, bits: bytes, height: int, width: int) -> Base:
        """The receiver's side of `plan`, for one image."""
        shape = (1, *transform.grid(height, width))
        with decoding(bits, "side information and a base layer") as coder:
            traits, side_info = Traits.read(coder, shape), self._prior.read(coder, shape)
            coefficient_levels = self._prior.levels(side_info)
            members = Members.find(coefficient_levels, Steps.read(coder))
            points, boost = self._base_layer.read(members, coder), emphasis.read(coder, shape)
        return replace(self._base(traits, side_info, coefficient_levels, members, points), boost=boost)

    def _survey(self, coefficients: np.ndarray, link_estimate: LinkEstimate, aim: Aim) -> _Survey:
        """This turns the coefficients to their colour axes, in place."""
        tokens, colours = coefficients.size // transform.COEFFICIENTS, Colours.plain(coefficients.shape[:3])
        if self._rotates_colours:
            colours = Colours.find(coefficients, _free_energy(coefficients, link_estimate, aim))
        side_info, histogram = self._prior.describe(colours.apply(coefficients), _SURVEY_TIER, _SURVEY_FLOOR)
        header_bits = min(tokens * _SURVEY_BITS, link_estimate.bytes_in(aim.symbols))  # 1/8 of the budget
        split = best_split(self._base_layer, histogram, header_bits, link_estimate, aim)
        tier = (
            int(np.searchsorted(_TIER_BITS, 8 * link_estimate.bytes_in(split.symbols) / tokens, "right")) - 1
        )
        return _Survey(colours, side_info.spectrum, split, tier, _class_floor(split, link_estimate))

    def _header(self, traits: Traits, side_info: SideInfo) -> RangeEncoder:
        coder = RangeEncoder()
        traits.write(coder)
        self._prior.write(side_info, coder)
        return coder

    def _finish(
        self, coder: RangeEncoder, coefficients: np.ndarray, traits: Traits, side_info: SideInfo, steps: Steps
    ) -> Plan:
        """Until the plan is `_settled`, its residual is the amplified coefficients."""
        coefficient_levels = self._prior.levels(side_info)
        members = Members.find(coefficient_levels, steps)
        steps.write(coder)
        points = self._base_layer.write(members, coefficients, coder)
        return Plan(coder, self._base(traits, side_info, coefficient_levels, members, points), coefficients)

    def _base(
        self, traits: Traits, side_info: SideInfo, prior: np.ndarray, members: Members, points: np.ndarray
    ) -> Base:
        """The bits describe amplified coefficients; this is in terms of the picture's own."""
        raised = emphasis.of_grades(traits.grades)
        values, left = self._base_layer.restore(members, points, prior)
        token, place = np.divmod(values.where, transform.COEFFICIENTS)
        np.divide(values.values, emphasis.gains(raised.ravel()[token] * emphasis.IS_AC[place]), values.values)
        left, prior = (emphasis.lowered(each, raised) for each in (left, prior))
        axes = Transform(self._prior.token_bases(side_info.classes), traits.colours)
        zeros = np.broadcast_to(np.int8(0), left.shape)
        return Base(
            traits, axes, values, left, raised, prior if points.any() else None, 0 * traits.grades, zeros
        )


def _settled(plan: Plan) -> Plan:
    emphasis.amplify(plan.residual, plan.base.emphasis, -1)
    plan.residual.ravel()[plan.base.base_layer.where] -= plan.base.base_layer.values
    return plan


def _class_floor(split: Split, link_estimate: LinkEstimate) -> float:
    return _FLOOR_SHARE * split.weakest / math.sqrt(1 + min(link_estimate.analog_snr, _FLOOR_SNR))


def _free_energy(coefficients: np.ndarray, link_estimate: LinkEstimate, aim: Aim) -> float:
    """Roughly the energy below which a coefficient is not sent, by reverse water-filling on a sample."""
    sample = coefficients.reshape(-1, transform.COEFFICIENTS)
    sample = sample[:: len(sample) // _SAMPLED_TOKENS | 1]
    energy, scale = (
        np.sort(np.square(sample).ravel())[::-1].astype(float) + 1e-6,
        coefficients.size / sample.size,
    )
    sent = np.arange(1, len(energy) + 1)
    bits = scale * (np.log2(energy).cumsum() - sent * np.log2(energy)) / 2
    count = np.searchsorted(bits, _IDEAL_BITS * 8 * link_estimate.bytes_in(aim.symbols))
    if aim.distortion is not None:
        lost = scale * (energy.sum() - energy.cumsum() + sent * energy * _IDEAL_ERROR)
        count = min(count, np.searchsorted(-lost, -aim.distortion))
    return max(_FREE_SHARE * float(energy[min(count, len(energy) - 1)]), 0.5)
