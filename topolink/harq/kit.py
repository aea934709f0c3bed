"""The codec and detector that a transfer's settings call for."""

from dataclasses import dataclass

import numpy as np

from topolink import codecs
from topolink.codecs.base import Codec
from topolink.codecs.paper.codec import PaperCodec
from topolink.models import Model
from topolink.settings import Settings

from .detectors import Declared, Detector, Learned, Oracle
from .similarity import MEASURES, Similar


@dataclass(frozen=True)
class Kit:
    codec: Codec
    detector: Detector | None  # a fixed ratio needs no judge

    @classmethod
    def of(cls, settings: Settings, model: Model, original: np.ndarray | None = None) -> "Kit":
        """Only the oracle is given the `original`."""
        if model.kind != settings.model_kind:
            raise ValueError(f"the model in {model.folder} is not for the codec {settings.codec}")
        if settings.for_complex:
            from topolink.simplicial.codec import ComplexCodec  # an image does not wait for SciPy

            return cls(ComplexCodec(model), None)
        codec, name, target = codecs.build(settings, model), settings.detector, settings.target_psnr
        if name is None or target is None:
            return cls(codec, None)
        if name == "oracle":
            if original is None:
                raise ValueError(
                    "the oracle needs the original, which a receiver never has: it runs in process only"
                )
            return cls(codec, Oracle(original))
        if isinstance(codec, PaperCodec) and name in MEASURES:
            return cls(codec, Similar(name, codec))
        return cls(
            codec, Declared(target) if codec.exact else Learned(name, target, model.or_usual("default"))
        )
