"""The codec and detector that a transfer's settings call for."""

from dataclasses import dataclass

import numpy as np

from topolink import codecs
from topolink.codecs.base import Codec
from topolink.models import Model
from topolink.settings import Settings

from .detectors import Declared, Detector, Learned, Oracle


@dataclass(frozen=True)
class Kit:
    codec: Codec
    detector: Detector | None  # a fixed ratio needs no judge

    @classmethod
    def of(cls, settings: Settings, model: Model, original: np.ndarray | None = None) -> "Kit":
        """Only the oracle is given the `original`."""
        if settings.for_complex:
            from topolink.simplicial.codec import ComplexCodec  # an image does not wait for SciPy

            return cls(ComplexCodec(model), None)
        codec, target = codecs.build(settings.codec, model), settings.target_psnr
        if target is None:
            return cls(codec, None)
        if settings.detector != "oracle":
            return cls(codec, Declared(target) if codec.exact else Learned(settings.detector, target, model))
        if original is None:
            raise ValueError(
                "the oracle needs the original, which a receiver never has: it runs in process only"
            )
        return cls(codec, Oracle(original))
