"""Codecs turn an image into bits and analog symbols, and back. `base` is their interface."""

from topolink.models import Model

from .base import Codec
from .default.codec import DefaultCodec
from .digital import DigitalCodec


def build(name: str, model: Model) -> Codec:
    """The codec with one of the names in `settings.CODECS`."""
    return DigitalCodec() if name == "digital" else DefaultCodec(model, hybrid=name != "analog")
