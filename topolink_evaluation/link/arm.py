"""The conditions that a mean is taken under."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from topolink import models, parts
from topolink.components import Components
from topolink.settings import Settings

from .largest_error import LargestErrorJudge

Row = dict[str, Any]
DEFAULT = "default"  # in a list of `keep_features`, the limit that follows from the target
TOPOLOGY, LARGEST_ERROR, PSNR_ORACLE = JUDGES = ("topology", "largest-error", "psnr-oracle")


@dataclass(frozen=True)
class Arm:
    settings: Settings  # with `keep_features` as the user gave it, so that arms can be pooled over targets
    snr_db: float
    snr_spread_db: float = 0.0  # the true SNR lies up to this far from `snr_db`, in five even steps
    without: str = ""  # networks left out of the default codec: encoder, decoder, both or predictor
    judge: str = ""  # how the features study keeps the promise: one of JUDGES
    kind: str = "photo"
    seeds: int = 1
    model: Any = field(default=None, compare=False)  # a folder or a `Model`; by default the shipped one
    model_name: str = ""  # empty if the codec has no model
    own_parts: bool = False  # not all of them are built in

    def components(self, original: np.ndarray) -> Components:
        def model_for(kind: str) -> models.Model:
            return self.model if isinstance(self.model, models.Model) else models.load(self.model, kind)

        components = Components.of(self.settings, model_for, original)
        for name in {"": (), "both": ("encoder", "decoder")}.get(self.without, (self.without,)):
            setattr(components.codec, f"{name}_network", None)
        if self.judge == LARGEST_ERROR and (limit := feature_limit(components)):
            return replace(components, features=LargestErrorJudge(limit, original))
        return components

    @property
    def holds_objects(self) -> bool:
        return any(not isinstance(getattr(self.settings, kind), str | None) for kind in parts.REGISTRIES)

    def columns(self) -> Row:
        varied = {"snr_db": self.snr_db, "snr_spread_db": self.snr_spread_db, "model": self.model_name}
        varied |= {"keep_features": self.settings.keep_features or DEFAULT, "judge": self.judge}
        return asdict(self.settings.named()) | varied | {"without": self.without, "kind": self.kind}


def feature_limit(components: Components) -> float | None:
    """The feature distance that an ACK promises, if any."""
    return limit if isinstance(limit := components.settings.keep_features, float) else None
