"""Detectors: does the picture meet its target? One half runs at the transmitter, one at the receiver."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from topolink import quality
from topolink.codecs.base import Draft
from topolink.messages import Estimate
from topolink.models import Model

from . import thresholds
from .evidence import INPUTS, Arrival, Witness

TABLES = "decision"


class Detector(Protocol):
    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        """Side information to send ahead of the codec's bits, in a transfer worth `capacity_bytes`."""

    def witness_size(self, message: bytes) -> int: ...

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate: ...


@dataclass(frozen=True)
class Design:
    """Of a decision network."""

    parts: tuple[str, ...]
    inputs: tuple[str, ...]

    @classmethod
    def of(cls, *parts: str) -> "Design":
        return cls(parts, tuple(name for part in parts for name in INPUTS[part]))


DESIGNS = {
    "network": Design.of("note", "buffer", "sketch", "tda"),
    "no-tda": Design.of("note", "buffer", "sketch"),
    "sketch": Design(("sketch",), ("sketch_db", "sketch_error")),
}
# The plain detectors: one measure of the evidence and the target, which must pass a threshold.
MEASURES: dict[str, Callable[[Mapping[str, float], float], float]] = {
    "tda": lambda inputs, target_db: -inputs["tda_distance"],
    "snr": lambda inputs, target_db: inputs["modelled_db"] + target_db,
}


class Learned:
    """A decision network over some of the evidence, which gives an interval; or a calibrated threshold."""

    def __init__(self, name: str, target_psnr: float, model: Model) -> None:
        self._name, self._target_db, self._model = name, target_psnr, model
        parts = DESIGNS[name].parts if name in DESIGNS else (name,)
        self._witness = Witness(parts, target_psnr, model.once(Model.tables, TABLES))

    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        return self._witness.write(image, draft, capacity_bytes)

    def witness_size(self, message: bytes) -> int:
        return self._witness.size(message)

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate:
        inputs, name = self._witness.read(witness, arrival), self._name
        if name in MEASURES:
            tables = self._model.once(Model.tables, thresholds.TABLES)
            psnr_db = float(thresholds.psnr_db(tables, name, MEASURES[name](inputs, self._target_db)))
            return Estimate(psnr_db, psnr_db, psnr_db)
        row = np.array([[inputs[each] for each in DESIGNS[name].inputs]], np.float32)
        over_db, reach_db = (float(output[0]) for output in self._model.run(f"decision-{name}", row))
        psnr_db = self._target_db + over_db
        return Estimate(psnr_db, psnr_db - reach_db, psnr_db + reach_db)


class Declared:
    """For a codec whose bits decide the picture: the transmitter says how it compares with the target."""

    _STEP_DB = 0.1

    def __init__(self, target_psnr: float) -> None:
        self._target_db = target_psnr

    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        steps = math.floor(((draft.exact_psnr_db or 0) - self._target_db) / self._STEP_DB)
        return min(max(steps, -128), 127).to_bytes(signed=True)

    def witness_size(self, message: bytes) -> int:
        return 1

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate:
        low_db = self._target_db + self._STEP_DB * int.from_bytes(witness, signed=True)
        return Estimate(low_db + self._STEP_DB / 2, low_db, low_db + self._STEP_DB)


class Oracle:
    """The true PSNR, free of charge. It holds the original, so it is for evaluation in one process only."""

    def __init__(self, original: np.ndarray) -> None:
        self._original = original

    def witness(self, image: np.ndarray, draft: Draft, capacity_bytes: int) -> bytes:
        return b""

    def witness_size(self, message: bytes) -> int:
        return 0

    def judge(self, witness: bytes, arrival: Arrival) -> Estimate:
        psnr_db = quality.psnr_db(self._original, arrival.reconstruction.image)
        return Estimate(psnr_db, psnr_db, psnr_db)
