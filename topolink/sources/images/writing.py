"""Pictures as files, in a format that can hold them."""

import io
import math
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from topolink.files import check_writable, write_whole

from . import quality
from .info import GREY
from .picture import Picture
from .reading import ImageLike, read


@dataclass(frozen=True)
class _Format:
    options: dict[str, object]  # Pillow's, for the least loss
    loss_mse: float = 0.0  # at most, whatever the picture
    longest_side: float = math.inf


_FORMATS = {
    "PNG": _Format({"compress_level": 1}),
    "TIFF": _Format({}),
    "WEBP": _Format({"lossless": True}, longest_side=16_383),
    "BMP": _Format({}),
    "PPM": _Format({}),
    "JPEG": _Format({"quality": 100, "subsampling": "4:4:4"}, 0.8),  # noise, the worst case, measures 0.6
    "AVIF": _Format({"quality": 100, "subsampling": "4:4:4"}, 1.2),  # and 1.0 here
    "GIF": _Format({}, math.inf),
}


@dataclass(frozen=True)
class Destination:
    """The file that a picture delivered goes to. A `signed` one is known again by `is_signed`."""

    path: Path
    signed: bool = False

    @property
    def format(self) -> str:
        name = Image.registered_extensions().get(self.path.suffix.lower())
        if name not in _FORMATS:
            raise ValueError(
                f"cannot write {self.path}: end its name in .png, .tif, .webp, .bmp, .jpg or .avif"
            )
        return name

    def check(self, picture: Picture) -> None:
        """Refuse now what `write` would refuse after the transfer."""
        if picture.scale and self.format not in (own_format(picture), "TIFF"):
            raise ValueError(
                f"cannot write {self.path}: {self.format} cannot hold this picture's {picture.scale.dtype} "
                "values as they are; end its name in .tif"
            )
        if max(picture.rgb.shape) > (longest := _FORMATS[self.format].longest_side):
            raise ValueError(f"cannot write {self.path}: {self.format} has at most {longest:,} pixels a side")
        check_writable(self.path)

    def target_before_loss(self, target_psnr: float) -> float:
        """The PSNR that a picture needs for its file to meet the target."""
        mse, loss_mse = quality.mse_of(target_psnr), _FORMATS[self.format].loss_mse
        if loss_mse > mse / 2:
            raise ValueError(
                f"cannot write {self.path}: {self.format} loses too much to keep a target of "
                f"{target_psnr:g} dB; end its name in .png"
            )
        return target_psnr - 10 * math.log10(1 - loss_mse / mse)

    def write(self, picture: Picture) -> Picture:
        """Returns the picture as the file holds it."""
        data = encode(picture, self.format, self.signed)
        write_whole(self.path, data)
        return read(data) if _FORMATS[self.format].loss_mse else picture


def save(image: ImageLike, path: str | Path) -> None:
    picture, destination = read(image), Destination(Path(path))
    destination.check(picture)
    destination.write(picture)


def own_format(picture: Picture) -> str:
    """PNG, or TIFF where only that holds the picture's values."""
    scale = picture.scale
    return "TIFF" if scale and (scale.dtype != np.uint16 or scale.white_is_zero) else "PNG"


def encode(image: ImageLike, image_format: str = "PNG", signed: bool = False) -> bytes:
    """A picture as a file's bytes, with as little loss as the format allows. Grey has one channel."""
    picture, file = read(image), io.BytesIO()
    pixels = picture.rgb[..., 0] if picture.info.pixel_format == GREY else picture.values
    signature = _signature(pixels) if signed else ""
    if image_format == "TIFF":
        from tifffile import imwrite

        inverted = picture.scale and picture.scale.white_is_zero
        photometric = "rgb" if pixels.ndim == 3 else "miniswhite" if inverted else "minisblack"
        imwrite(file, pixels, photometric=photometric, software=signature or False, metadata=None)
    else:
        text = PngImagePlugin.PngInfo()
        if signed:
            text.add_text("Software", signature)
        Image.fromarray(pixels).save(file, image_format, pnginfo=text, **_FORMATS[image_format].options)
    return file.getvalue()


def is_signed(path: Path) -> bool:
    """Whether this is a PNG or TIFF that `encode` signed, with its pixels unchanged since."""
    with suppress(Exception):  # whatever cannot be read is somebody else's
        if path.suffix == ".tif":
            from tifffile import TiffFile

            with TiffFile(path) as tiff:
                return tiff.pages.first.software == _signature(tiff.pages.first.asarray())
        with Image.open(path, formats=["PNG"]) as png:
            return png.info["Software"] == _signature(np.asarray(png))
    return False


def _signature(pixels: np.ndarray) -> str:
    return f"topolink {zlib.crc32(np.ascontiguousarray(pixels).data):08x}"
