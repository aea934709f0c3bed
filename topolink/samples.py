"""Generated pictures: built-in samples, and the text and graphics that photo collections lack."""

import io
import string
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_LETTERS = list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + " " * 22)
_WORDS = "meet at gate 14 by noon bring the map and 3 keys bearing 270 north pier tide falls after 6 km"


def text(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """A screenshot-like page: panels, rules and lines of type."""
    dark = rng.random() < 0.3
    paper, ink = ((0, 50), (170, 256)) if dark else ((235, 300), (-30, 90))
    image = Image.new("RGB", (width, height), _grey(rng, paper))
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(0, 4)):
        draw.rounded_rectangle(
            _box(rng, height, width), int(rng.integers(0, 9)), _colour(rng), _grey(rng, ink)
        )
    top, size = int(rng.integers(-8, 8)), int(rng.integers(10, 26))
    font = ImageFont.load_default(size)
    while top < height:
        line = "".join(rng.choice(_LETTERS, int(rng.integers(3, 4 + 3 * width // size))))
        draw.text(
            (int(rng.integers(-8, 24)), top),
            line,
            _colour(rng) if rng.random() < 0.2 else _grey(rng, ink),
            font,
        )
        top += int(size * rng.choice([1.3, 1.5, 3]))
    return np.array(image)


def shapes(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Smooth-edged discs, rings, boxes and lines on a gradient."""
    corners = Image.fromarray(rng.integers(0, 256, (2, 2, 3), np.uint8))
    image = corners.resize((2 * width, 2 * height), Image.Resampling.BILINEAR)
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(3, 14)):
        box, pen = _box(rng, 2 * height, 2 * width), int(rng.integers(2, 14))
        match rng.integers(4):
            case 0:
                draw.ellipse(box, _colour(rng))
            case 1:
                draw.ellipse(box, None, _colour(rng), pen)
            case 2:
                draw.rectangle(box, _colour(rng))
            case _:
                draw.line(box, _colour(rng), pen)
    return np.array(image.reduce(2))


def landscape(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Ridges under an evening sky, mirrored in a lake, with a photo's mix of smooth and rough."""
    y, x = np.mgrid[0:height, 0:width] / height
    shore = 0.72
    y_seen = np.where(y > shore, 2 * shore - y + 0.012 * _clouds(rng, height, width, 0.6), y)
    sky = np.clip(y_seen / 0.5, 0, 1)[..., None]
    picture = (1 - sky) * (38, 72, 140) + sky * (252, 186, 120)
    picture += np.clip(_clouds(rng, height, width, 1.45), 0, 2)[..., None] * (44, 30, 22)
    sun = np.hypot(x - 0.68 * width / height, y_seen - 0.27)[..., None]
    picture += (np.clip((0.055 - sun) * height, 0, 1) + 0.5 * np.exp(-8 * sun)) * (150, 130, 70)
    rock = _clouds(rng, height, width, 1.1)[..., None]
    for depth, tint in enumerate([(126, 112, 150), (78, 82, 118), (44, 70, 78), (22, 50, 40)]):
        ridge = 0.42 + 0.08 * depth + 0.035 * _clouds(rng, 1, width, 1.05)
        cover = np.clip((y_seen - ridge) * height, 0, 1)[..., None]
        picture += cover * (np.array(tint) * (1 + 0.07 * (1 + depth) * rock) - picture)
    picture *= np.where(y[..., None] > shore, (0.72, 0.8, 0.9), 1)
    return picture.clip(0, 255).astype(np.uint8)


def sparse_text(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """One or two short lines of type on a white page."""
    image, size = Image.new("RGB", (width, height), "white"), int(rng.integers(12, 19))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    left, top = (rng.uniform((0.05, 0.2), (0.35, 0.7)) * (width, height)).astype(int).tolist()
    for line in range(rng.integers(1, 3)):
        words = " ".join(rng.choice(_WORDS.split(), 3 + width // 160))
        draw.text((left, top + 2 * size * line), words, _grey(rng, (-30, 90)), font)
    return np.array(image)


def line_art(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Thin dark lines, rings and boxes on a white page."""
    image = Image.new("RGB", (2 * width, 2 * height), "white")
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(4, 12)):
        box, ink, pen = _box(rng, 2 * height, 2 * width), _grey(rng, (-30, 140)), int(rng.integers(2, 5))
        if rng.random() < 0.4:
            draw.line(box if rng.random() < 0.5 else (box[0], box[3], box[2], box[1]), ink, pen)
        else:
            (draw.ellipse if rng.random() < 0.5 else draw.rectangle)(box, None, ink, pen)
    return np.array(image.reduce(2))


def stars(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """A night sky with a faint glow, a few bright stars and many dim ones."""
    picture = (10, 12, 24) + np.clip(_clouds(rng, height, width, 1.7), 0, 3)[..., None] * (7, 4, 9)
    for _ in range(3 + height * width // 2500):
        peak = 45 + 210 * rng.random() ** 2
        picture += _spot(rng, height, width, rng.uniform(0.7, 1.4)) * peak * rng.uniform(0.8, 1, 3)
    return picture.clip(0, 255).round().astype(np.uint8)


def specks(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """A few small objects, such as boats or birds, on a smooth sea or sky."""
    top, bottom = np.array([[(30, 80, 120), (20, 100, 115)], [(90, 140, 210), (190, 210, 235)]])[
        rng.integers(2)
    ]
    picture = np.linspace(top, bottom, height)[:, None] + 3 * _clouds(rng, height, width, 1.5)[..., None]
    for _ in range(rng.integers(2, 8)):
        cover = np.minimum(2 * _spot(rng, height, width, rng.uniform(0.7, 2)), 1)
        picture += cover * (_colour(rng) - picture)
    return picture.clip(0, 255).round().astype(np.uint8)


SAMPLES: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "landscape": landscape,
    "shapes": shapes,
    "text": text,
    "stars": stars,
}


def sample(name: str = "landscape", height: int = 512, width: int = 768, seed: int = 0) -> np.ndarray:
    """A built-in picture, (height, width, 3) uint8."""
    if name not in SAMPLES:
        raise ValueError(f"sample must be one of {', '.join(SAMPLES)}, got {name!r}")
    return SAMPLES[name](np.random.default_rng(seed), height, width)


def as_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    """The image as it comes out of a JPEG file."""
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(file))


def _clouds(rng: np.random.Generator, height: int, width: int, slope: float) -> np.ndarray:
    """Noise of unit variance whose amplitude falls as frequency^-slope."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(height, width))) / frequency**slope, (height, width))
    return noise / (noise.std() or 1)


def _spot(rng: np.random.Generator, height: int, width: int, radius: float) -> np.ndarray:
    """(height, width, 1): a Gaussian spot of peak 1, anywhere."""
    down, along = (
        np.exp(-0.5 * ((np.arange(side) - rng.uniform(0, side - 1)) / radius) ** 2)
        for side in (height, width)
    )
    return np.outer(down, along)[..., None]


def _box(rng: np.random.Generator, height: int, width: int) -> tuple[int, int, int, int]:
    (left, right), (top, bottom) = (
        sorted(rng.integers(-size // 8, size + size // 8 + 1, 2).tolist()) for size in (width, height)
    )
    return left, top, right, bottom


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def _grey(rng: np.random.Generator, span: tuple[int, int]) -> tuple[int, ...]:
    return (int(np.clip(rng.integers(*span), 0, 255)),) * 3
