"""Pictures from files, arrays and Pillow images."""

import io
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

import numpy as np
from PIL import ExifTags, Image, ImageOps

from topolink.limits import MAX_PIXELS, check_image_size

from . import colours
from .picture import Picture
from .scale import TYPES

if TYPE_CHECKING:
    from tifffile import TiffPage

SUFFIXES = frozenset(
    f".{suffix}"
    for suffixes in ("png apng", "jpg jpeg jfif mpo", "webp avif heic heif hif", "gif bmp tif tiff ppm pgm")
    for suffix in suffixes.split()
)
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
_TIFF_MARKS = (b"II", b"MM")
_MOST_SAMPLES = 4 * MAX_PIXELS  # in one page of a TIFF
_FIRST_ONLY = "the file has several pages or frames; only the first is sent"


class ArrayLike(Protocol):
    def __array__(self) -> np.ndarray: ...


type ImageLike = str | os.PathLike[str] | bytes | Image.Image | ArrayLike | Picture


def read(source: ImageLike) -> Picture:
    """A picture as an image viewer shows it: turned, in sRGB, and over a ground if it is transparent.

    One channel deeper than 8 bits keeps its values instead. Metadata is dropped.
    """
    if isinstance(source, Picture):
        return source
    if isinstance(source, Image.Image):
        check_image_size(source.height, source.width)
        return _from_pillow(source)
    if not isinstance(source, str | os.PathLike | bytes):
        return _from_array(np.asarray(source))
    with _opened(source) as (file, page):
        if not isinstance(page, Image.Image):
            return _from_deep_tiff(page)
        return _from_pillow(page, _code_points(file) if page.format in ("AVIF", "HEIF") else None)


def load(source: ImageLike) -> np.ndarray:
    """`read`, as (H, W, 3) uint8 alone."""
    return read(source).rgb


def size_of(source: str | os.PathLike[str] | bytes) -> int:
    """The number of pixels in a file, from its header."""
    with _opened(source) as (_, page):
        return math.prod(_shape(page))


def find(folder: Path) -> list[Path]:
    """The image files in and below a folder, in order of name."""
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
    if not found:
        raise ValueError(f"{folder} holds no images")
    return found


@contextmanager
def _opened(source: str | os.PathLike[str] | bytes) -> Iterator[tuple[IO[bytes], "Image.Image | TiffPage"]]:
    """The file and its first page, not yet decoded. Whatever fails in the block is named as the file's."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    name = "the image" if isinstance(source, bytes) else str(source)
    try:
        with ExitStack() as stack:
            file = io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")  # noqa: SIM115
            stack.enter_context(file)
            with warnings.catch_warnings(action="ignore"):
                page = _deep_tiff_page(file) or stack.enter_context(Image.open(file, formats=_FORMATS))
            check_image_size(*_shape(page))
            yield file, page
    except Image.UnidentifiedImageError:
        raise ValueError(f"{name} is not an image in a known format") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is above the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except FileNotFoundError:
        raise FileNotFoundError(f"{name} does not exist") from None
    except (OSError, SyntaxError, EOFError, RuntimeError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _shape(page: "Image.Image | TiffPage") -> tuple[int, int]:
    return (page.height, page.width) if isinstance(page, Image.Image) else (page.imagelength, page.imagewidth)


def _deep_tiff_page(file: IO[bytes]) -> "TiffPage | None":
    """The first page of a grey TIFF that is not plain 8-bit. Pillow misreads or refuses many of those."""
    if file.read(2) not in _TIFF_MARKS:
        return None
    from tifffile import PHOTOMETRIC, TiffFile

    with suppress(Exception):  # Pillow then says what is wrong with the file
        page = TiffFile(file, offset=0).pages.first
        if page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK) and page.dtype in TYPES:
            return page
    return None


def _from_deep_tiff(page: "TiffPage") -> Picture:
    from tifffile import PHOTOMETRIC

    if page.size > _MOST_SAMPLES:
        raise ValueError(f"its first page is above the limit of {_MOST_SAMPLES:,} samples")
    values = page.asarray(squeeze=False)[0, 0, :, :, 0]
    notes = [_FIRST_ONLY] * (page.parent.pages.is_multipage or page.imagedepth > 1)
    notes += ["only the first channel is sent, without any transparency"] * (page.samplesperpixel > 1)
    turned = _turned(values, page.tags.valueof(ExifTags.Base.Orientation, 1))
    return Picture.deep(turned, page.photometric == PHOTOMETRIC.MINISWHITE, tuple(notes))


def _turned(values: np.ndarray, orientation: int) -> np.ndarray:
    """As TIFF's and EXIF's orientations 1 to 8 ask."""
    values = values.T if orientation in (5, 6, 7, 8) else values
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _from_array(array: np.ndarray) -> Picture:
    array = array[..., 0] if array.shape[2:] == (1,) else array
    native = array.dtype.newbyteorder("=")
    if not (
        (array.ndim == 2 and native in (bool, np.uint8, *TYPES))
        or (array.shape[2:] in ((3,), (4,)) and native == np.uint8)
    ):
        raise ValueError(
            "an image array must be (H, W) of integers or floats, or (H, W, 3 or 4) of uint8, "
            f"got {array.dtype} {array.shape}"
        )
    check_image_size(*array.shape[:2])
    if native in TYPES:
        try:
            return Picture.deep(array.astype(native, copy=False))
        except ValueError as error:
            raise ValueError(f"the image cannot be sent: {error}") from None
    if array.shape[2:] == (3,):
        return Picture(np.ascontiguousarray(array))
    return _from_pillow(Image.fromarray(array))


def _from_pillow(image: Image.Image, code_points: tuple[int, int] | None = None) -> Picture:
    notes = [_FIRST_ONLY] * getattr(image, "is_animated", False)
    own_type: Any = np.uint16 if image.format == "PPM" and image.mode == "I" else None  # Pillow widens it
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        notes += ["transparency is not sent"] * image.has_transparency_data
        return replace(_from_array(np.asarray(image, own_type)), notes=tuple(notes))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    profile = image.info.get("icc_profile")
    image = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(image.mode, "RGB"))
    if profile:
        image = colours.by_profile(image, profile)
    elif code_points:
        image = colours.by_code_points(image, *code_points)
    image = image.convert("RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        from .transparency import flatten  # an opaque picture does not wait for SciPy

        image, ground = flatten(image, alpha)
        notes.append(f"transparency is not sent; the picture lies over {ground}")
    return Picture(np.array(image), notes=tuple(notes))


def _code_points(file: IO[bytes]) -> tuple[int, int] | None:
    """Pillow does not report them, but libheif reads them from either container."""
    from pillow_heif import open_heif

    with suppress(ValueError, RuntimeError, KeyError):  # it has none that libheif can find
        file.seek(0)
        found = open_heif(file).info["nclx_profile"]
        return found["color_primaries"], found["transfer_characteristics"]
    return None
