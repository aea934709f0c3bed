"""The conditions that a mean is taken under."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from topolink import models, parts
from topolink.components import Components
from topolink.settings import Settings

Row = dict[str, Any]


@dataclass(frozen=True)
class Arm:
    settings: Settings
    snr_db: float
    snr_spread_db: float = 0.0  # the true SNR lies up to this far from `snr_db`, in five even steps
    without: str = ""  # networks left out of the default codec: encoder, decoder or both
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
        return components

    @property
    def holds_objects(self) -> bool:
        return any(not isinstance(getattr(self.settings, kind), str | None) for kind in parts.REGISTRIES)

    def columns(self) -> Row:
        varied = {"snr_db": self.snr_db, "snr_spread_db": self.snr_spread_db, "model": self.model_name}
        return asdict(self.settings.named()) | varied | {"without": self.without, "kind": self.kind}
