"""The one way in and out for image files."""

import io
import os
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from . import colours
from .files import write_whole
from .limits import MAX_PIXELS, check_image_size

SUFFIXES = frozenset(
    {
        ".apng",
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".hif",
        ".jfif",
        ".jpeg",
        ".jpg",
        ".mpo",
        ".png",
        ".ppm",
        ".pgm",
        ".tif",
        ".tiff",
        ".webp",
    }
)
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")

ImageLike = str | os.PathLike[str] | bytes | np.ndarray


def load(source: ImageLike) -> np.ndarray:
    """A file, a file's bytes or a uint8 array as (H, W, 3) uint8 sRGB, as an image viewer shows it.

    Orientation and colour profile are applied, transparency is laid over white, and metadata is dropped.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source)
    from pillow_heif import register_heif_opener

    register_heif_opener()
    name = "the image" if isinstance(source, bytes) else str(source)
    file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(file, formats=_FORMATS)
        with opened:
            check_image_size(opened.height, opened.width)
            points = _code_points(file) if opened.format in ("AVIF", "HEIF") else None
            return _flatten(ImageOps.exif_transpose(opened), points)
    except Image.UnidentifiedImageError:
        raise ValueError(f"{name} is not an image in a known format") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is above the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except FileNotFoundError:
        raise FileNotFoundError(f"{name} does not exist") from None
    except (OSError, SyntaxError, EOFError, RuntimeError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def encode(image: np.ndarray, image_format: str = "PNG") -> bytes:
    """An image as a file's bytes, with as little loss as the format allows."""
    options = {"compress_level": 1, "lossless": True, "quality": 100, "subsampling": "4:4:4"}
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, image_format, **(options if image_format != "TIFF" else {}))
    return buffer.getvalue()


def format_for(path: Path) -> str:
    """The format that a file name asks for."""
    image_format = Image.registered_extensions().get(path.suffix.lower())
    if image_format not in _FORMATS:
        raise ValueError(f"cannot write {path}: end its name in .png, .jpg, .webp, .avif, .bmp or .tif")
    return image_format


def save(image: np.ndarray, path: Path) -> None:
    write_whole(path, encode(image, format_for(path)))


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


def _from_array(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))):
        raise ValueError(
            f"an image array must be uint8, (H, W) or (H, W, 3 or 4), got {array.dtype} {array.shape}"
        )
    check_image_size(*array.shape[:2])
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return _flatten(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def _code_points(file: Path | io.BytesIO) -> tuple[int, int] | None:
    """Pillow does not report them, but libheif reads them from either container."""
    from pillow_heif import open_heif

    with suppress(ValueError, RuntimeError, KeyError):  # it has none that libheif can find
        found = open_heif(file).info["nclx_profile"]
        return found["color_primaries"], found["transfer_characteristics"]
    return None


def _flatten(image: Image.Image, code_points: tuple[int, int] | None = None) -> np.ndarray:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        deep = np.asarray(image)
        planes = [(deep / 257).round().clip(0, 255), 255 * (deep != image.info.get("transparency", -1))]
        image = Image.fromarray(np.stack(planes, -1).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    image = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(image.mode, "RGB"))
    if profile:
        image = colours.by_profile(image, profile)
    elif code_points:
        image = colours.by_code_points(image, *code_points)
    image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return np.array(image)
