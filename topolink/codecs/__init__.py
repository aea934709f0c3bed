"""Codecs turn an image into bits and analog symbols, and back. `base` is their interface."""

from topolink.models import Model
from topolink.settings import Settings

from .base import Codec
from .default.codec import DefaultCodec
from .digital import DigitalCodec
from .paper.codec import PaperCodec


def build(settings: Settings, model: Model) -> Codec:
    """The codec with one of the names in `settings.CODECS`."""
    if settings.fixed_code:
        return PaperCodec(model, settings.ratio)
    return (
        DigitalCodec()
        if settings.codec == "digital"
        else DefaultCodec(model, hybrid=settings.codec != "analog")
    )
