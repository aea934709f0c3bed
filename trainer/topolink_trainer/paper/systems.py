"""The systems that this trainer knows, and the interface for a user's own."""

from dataclasses import dataclass, replace

from torch import nn

from topolink.codecs.paper.codec import COPIES
from topolink.parts import Registry
from topolink_trainer.networks.swin_codec import PRESETS, Preset

from . import baselines, judges, sc_tda_harq

FULL = "sc-tda-harq"
_LAST_STAGES = {"sc": 1, "sc-tda": 2, FULL: 5}
_BASELINES = {"witt": baselines.witt, "deepjscc": baselines.deep_jscc}
SYSTEMS = (*_LAST_STAGES, *_BASELINES)
_OWN = Registry("system", "systems", dict.fromkeys(_LAST_STAGES, sc_tda_harq) | _BASELINES)


@dataclass(frozen=True)
class Design:
    system: str = FULL  # or MODULE:FUNCTION, a function like `baselines.witt`
    preset_name: str = "cifar"
    code_width: int | None = None
    tda_features: int = 28

    def __post_init__(self) -> None:
        _OWN.find(self.system)
        if self.preset_name not in PRESETS:
            raise ValueError(f"preset must be one of {', '.join(PRESETS)}, got {self.preset_name!r}")
        if self.preset.code_width % 2 or not 0 < self.preset.ratio <= 1:
            most = 6 * self.preset.stride**2
            raise ValueError(f"C must be an even number from 2 to {most}, got {self.code_width}")
        if self.tda_features not in (28, 476):
            raise ValueError(f"features must be 28 or 476, got {self.tda_features}")

    @property
    def preset(self) -> Preset:
        preset = PRESETS[self.preset_name]
        return preset if self.code_width is None else replace(preset, code_width=self.code_width)

    @property
    def last_stage(self) -> int:
        return _LAST_STAGES.get(self.system, 1)

    @property
    def features(self) -> int:
        return self.tda_features if self.last_stage > 1 else 0

    @property
    def copies(self) -> int:
        return COPIES if self.system == FULL else 1

    def build(self) -> nn.ModuleDict:
        """A network for each graph of the model folder."""
        networks = nn.ModuleDict(dict(zip(("encoder", "decoder"), self._codec(), strict=True)))
        if self.system == FULL:
            networks["tda-recovery"] = judges.TdaRecovery(self.features)
            networks["sim32-header"] = judges.Summary(self.preset.code_width)
            networks["sim32"] = judges.Sim32(self.preset.code_width)
        return networks

    def _codec(self) -> tuple[nn.Module, nn.Module]:
        preset = self.preset
        if self.system in _LAST_STAGES:
            return sc_tda_harq.Encoder(preset, self.features), sc_tda_harq.Decoder(
                preset, self.features, self.copies
            )
        return _OWN.find(self.system)(preset)
