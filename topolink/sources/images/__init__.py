"""The one way in and out for pictures."""

from .picture import Picture
from .reading import ImageLike, find, load, read, size_of
from .writing import Destination, encode, is_signed, own_format, save

__all__ = [
    "Destination",
    "ImageLike",
    "Picture",
    "encode",
    "find",
    "is_signed",
    "load",
    "own_format",
    "read",
    "save",
    "size_of",
]
