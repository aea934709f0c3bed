import io

import numpy as np
import pytest
from PIL import Image

from topolink import images
from topolink.samples import sample

IMAGE = sample(height=24, width=40)


def saved(image, image_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(images.load(saved(Image.fromarray(np.rot90(IMAGE)), exif=exif)), IMAGE)


def test_16_bit_grey_is_scaled():
    grey = IMAGE[..., 0]
    assert np.array_equal(images.load(saved(Image.fromarray(grey.astype(np.uint16) * 257)))[..., 1], grey)


def test_transparency_lies_over_white():
    assert images.load(np.array([[[0, 0, 0, 0], [9, 9, 9, 255]]], np.uint8)).tolist() == [
        [[255] * 3, [9] * 3]
    ]


@pytest.mark.parametrize("array", [IMAGE / 255, IMAGE[None], IMAGE[..., :2], IMAGE[:0]])
def test_an_array_that_is_no_image_is_refused(array):
    with pytest.raises(ValueError, match="image"):
        images.load(array)


def test_an_image_past_the_limit_is_refused_from_its_header():
    with pytest.raises(ValueError, match="64 megapixels"):
        images.load(saved(Image.new("1", (9000, 9000)))[:200])


@pytest.mark.parametrize("suffix", [".png", ".webp", ".bmp", ".tif"])
def test_lossless_formats_are_saved_exactly(tmp_path, suffix):
    images.save(IMAGE, tmp_path / f"out{suffix}")
    assert [np.array_equal(images.load(path), IMAGE) for path in tmp_path.iterdir()] == [True]


def test_real_files_of_every_format_load(shared):
    paths = [path for path in (shared / "data/formats").rglob("*.*") if path.is_file()]
    assert len(paths) == len(images.find(shared / "data/formats")) > 190
    assert {(image.dtype.name, image.shape[2]) for image in map(images.load, paths)} == {("uint8", 3)}


def test_the_eight_orientations_show_the_same_photo(shared):
    first, *others = map(images.load, sorted((shared / "data/formats/exif-orientation").iterdir()))
    assert [abs(first.astype(int) - other).mean() < 4 for other in others] == [True] * 7
