"""The default codec, as the link sees it: its tables and networks, from which both ends are made."""

import json
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from topolink.codecs.base import Codec, Reconstruction
from topolink.models import Model
from topolink.radio.phy import Segment

from . import levels, preview, refine, tiling
from .decoder import DefaultDecoder
from .encoder import DefaultEncoder
from .plan import Base, Planner
from .tiling import Tile

GAINS_FILE = "gains.json"


class DefaultCodec(Codec):
    """Any network may be set to None, to see what it adds."""

    model_kind, models_error, keeps_features, spread, hybrid = "default", True, True, True, True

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

    def encoder(self, image: np.ndarray) -> DefaultEncoder:
        return DefaultEncoder(self, image)

    def decoder(self, bits: bytes, *shape: int) -> DefaultDecoder:
        return DefaultDecoder(self, bits, *shape)

    def preview(self, segment: Segment, *shape: int) -> Reconstruction | None:
        image = preview.decode(segment, *shape)
        return None if image is None else Reconstruction(image)

    def predict(self, base: Base) -> Base:
        """With the mean that the base layer predicts for each residual. A second call changes nothing."""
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

        return replace(base, predictions=tiling.proposals(propose, prior.shape, "Predicting"), prior=None)


class AnalogCodec(DefaultCodec):
    """The same without its base layer."""

    hybrid = False


def _planner(model: Model) -> Planner:
    return Planner(model.tables("tables"))


def _gains_db(model: Model) -> dict[str, float]:
    """What the networks typically add to the linear code, by form."""
    return json.loads(model.read(GAINS_FILE))
