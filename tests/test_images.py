import io

import numpy as np
import pytest
from PIL import Image
from pillow_heif import register_heif_opener

from topolink.samples import sample
from topolink.sources import images

IMAGE = sample(height=24, width=40)


def saved(image, image_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(images.load(saved(Image.fromarray(np.rot90(IMAGE)), exif=exif)), IMAGE)


@pytest.mark.parametrize("image_format", ["PNG", "PPM", "TIFF"])
def test_16_bit_grey_keeps_its_values_and_is_shown_over_its_own_range(image_format):
    picture = images.read(saved(Image.fromarray(np.array([[100, 120, 200]], np.uint16)), image_format))
    assert (picture.values.tolist(), picture.values.dtype) == ([[100, 120, 200]], np.uint16)
    assert picture.rgb[..., 1].tolist() == [[0, 51, 255]]


def coded(colour, primaries, transfer):
    register_heif_opener()
    options = {"color_primaries": primaries, "transfer_characteristics": transfer, "quality": -1}
    return saved(Image.new("RGB", (64, 64), colour), "HEIF", **options)


@pytest.mark.parametrize(
    ("colour", "primaries", "transfer", "shown"),
    [
        ((234, 51, 35), 1, 13, (234, 51, 35)),
        ((234, 51, 35), 12, 13, (255, 0, 0)),  # sRGB's red, in Display P3
        ((192,) * 3, 9, 16, (255,) * 3),  # 1,000 nits in PQ
        ((148,) * 3, 9, 16, (191,) * 3),  # paper white: 58% of PQ, and 75% of HLG
        ((191,) * 3, 9, 18, (191,) * 3),
        ((0,) * 3, 9, 18, (0,) * 3),
    ],
)
def test_code_points_give_the_colours_of_a_file_without_a_profile(colour, primaries, transfer, shown):
    assert images.load(coded(colour, primaries, transfer))[0, 0].tolist() == pytest.approx(shown, abs=4)


def test_transparency_lies_over_white():
    assert images.load(np.array([[[0, 0, 0, 0], [9, 9, 9, 255]]], np.uint8)).tolist() == [
        [[255] * 3, [9] * 3]
    ]


@pytest.mark.parametrize(("inks", "ground"), [([255], 0), ([240, 90], 0), ([0], 255), ([0, 255], 128)])
def test_a_logo_lies_over_a_ground_on_which_all_of_it_shows(inks, ground):
    logo = np.zeros((20, 40, 4), np.uint8)
    for place, ink in enumerate(inks):
        logo[5:15, 20 * place + 5 :][:, :10] = ink, ink, ink, 255
    picture = images.read(saved(Image.fromarray(logo)))
    assert set(picture.rgb.ravel().tolist()) == {ground, *inks}
    assert "transparency" in picture.notes[0]


def test_an_opaque_alpha_channel_drops_nothing():
    assert images.read(saved(Image.fromarray(IMAGE).convert("RGBA"))).notes == ()


@pytest.mark.parametrize("image_format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_further_frames_are_noted(image_format):
    first, second = Image.fromarray(IMAGE), Image.fromarray(IMAGE[::-1])
    assert not images.read(saved(first, image_format)).notes
    (note,) = images.read(saved(first, image_format, save_all=True, append_images=[second])).notes
    assert "only the first" in note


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


def test_an_hdr_avif_has_its_shadows_and_highlights(shared):
    dark, bright = np.quantile(
        images.load(shared / "data/formats/libavif/seine_hdr_rec2020.avif"), [0.02, 0.98]
    )
    assert bright - dark > 150
