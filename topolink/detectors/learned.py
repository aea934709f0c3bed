"""The detectors that `topolink export` fits: decision networks, and thresholds on one measure."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from topolink.codecs.base import Codec, EncodingPlan
from topolink.messages import Estimate
from topolink.models import Model

from . import thresholds
from .base import Arrival, Context, Detector
from .declared import Declared
from .evidence import INPUTS, Evidence

TABLES = "decision"
# In standard errors of the sketch. Each trades false ACKs against channel uses.
_CONTRADICTION = 2.0  # by which the network must lie above the sketch to be refuted
_DECODER_LOSS = 1.5  # a loss through the decoder network that also refutes the error model
_SKETCH_ALONE = 2.2  # the half-width of the interval then
_SKETCH_SLACK = 0.5  # by which the interval's lower end may otherwise lie above the sketch
_FEWEST_AVERAGED = 32  # analog symbols; with fewer, the true error can lie far from the modelled mean


class Learned(Detector):
    stored_as: ClassVar[str]  # in a model folder
    parts: ClassVar[tuple[str, ...]]  # of the evidence

    def __init__(self, target_psnr: float, model: Model) -> None:
        self._target_db, self._model = target_psnr, model
        self._evidence = Evidence(self.parts, target_psnr, model.once(Model.tables, TABLES))

    @classmethod
    def suits(cls, codec: Codec) -> bool:
        return codec.exact or codec.models_error

    @classmethod
    def build(cls, context: Context) -> Detector:
        if context.codec.exact:
            return Declared(context.target_psnr)
        return cls(context.target_psnr, context.model.or_usual("default"))

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        return self._evidence.write(image, plan, capacity_bytes)

    def side_info_size(self, message: bytes) -> int:
        return self._evidence.size(message)


class DecisionNetwork(Learned):
    """A small network that gives the PSNR with an interval.

    It leans on the decoder's error model. Once the channel or the sketch has refuted that model, the sketch,
    which measures the picture itself, decides alone.
    """

    _refuted = False

    @classmethod
    def inputs(cls) -> tuple[str, ...]:
        return tuple(name for part in cls.parts for name in INPUTS[part])

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        found = self._evidence.read(side_info, arrival)
        row = np.array([[found[name] for name in self.inputs()]], np.float32)
        over_db, reach_db = (float(each[0]) for each in self._model.run(f"decision-{self.stored_as}", row))
        sketch_db, error_db = found["sketch_db"], found["sketch_error"]
        self._refuted |= not arrival.channel_fits or over_db - sketch_db > _CONTRADICTION * error_db
        self._refuted |= found["linear_sketch_db"] - sketch_db > _DECODER_LOSS * error_db
        if self._refuted:
            over_db, reach_db = sketch_db, _SKETCH_ALONE * error_db
        slack = _SKETCH_SLACK if arrival.analog >= _FEWEST_AVERAGED else -_SKETCH_ALONE
        low_db = min(over_db - reach_db, sketch_db + slack * error_db)
        return Estimate(*(self._target_db + each for each in (over_db, low_db, over_db + reach_db)))


class NoTda(DecisionNetwork):
    """The PSNR alone."""

    stored_as, parts = "no-tda", ("offset", "buffer", "sketch")


class Network(NoTda):
    """The same, with the promise to keep features."""

    keeps_features = True


class Sketch(DecisionNetwork):
    """It needs nothing but the picture, so it suits any codec."""

    stored_as, parts = "sketch", ("sketch",)

    @classmethod
    def suits(cls, codec: Codec) -> bool:
        return True

    @classmethod
    def inputs(cls) -> tuple[str, ...]:
        return "sketch_db", "sketch_error"


class Threshold(Learned):
    """One measure that rises with quality, and the PSNR that calibration gives each of its values."""

    @staticmethod
    def measure(evidence: Mapping[str, float], target_db: float) -> float:
        raise NotImplementedError

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        value = self.measure(self._evidence.read(side_info, arrival), self._target_db)
        tables = self._model.once(Model.tables, thresholds.TABLES)
        return Estimate.exactly(float(thresholds.psnr_db(tables, self.stored_as, value)))


class Snr(Threshold):
    stored_as, parts = "snr", ()

    @staticmethod
    def measure(evidence: Mapping[str, float], target_db: float) -> float:
        return evidence["modelled_db"] + target_db


class Tda(Threshold):
    """TDA-Computation. A codec that carries the features itself needs no side information for it."""

    stored_as, parts = "tda", ("tda",)

    @classmethod
    def suits(cls, codec: Codec) -> bool:
        return codec.carries_topology or super().suits(codec)

    @classmethod
    def build(cls, context: Context) -> Detector:
        from .similarity import TdaComputation

        return TdaComputation.build(context) if context.codec.carries_topology else super().build(context)

    @staticmethod
    def measure(evidence: Mapping[str, float], target_db: float) -> float:
        return -evidence["tda_distance"]


NETWORKS, THRESHOLDS = (NoTda, Sketch), (Tda, Snr)
