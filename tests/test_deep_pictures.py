"""Grey pictures, and those deeper than 8 bits, keep their meaning."""

import io

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import ExifTags, Image

import topolink
from topolink.samples import sample
from topolink.sources import images
from topolink.sources.images.scale import TYPES, Scale

GREY = sample(height=64, width=96)[..., 1]
UNIT = (GREY - GREY.min() + np.random.default_rng(0).random(GREY.shape)) / (np.ptp(GREY) + 1.0)
DEEP = {
    "float32": UNIT.astype(np.float32),
    "float64": UNIT * 1e-30 - 3e-31,
    "12-bit": (UNIT * 2700 + 100).astype(np.uint16),
    "int8": (UNIT * 250 - 125).astype(np.int8),
    "int16": (UNIT * 4000 - 1024).astype(np.int16),
    "uint32": (UNIT * 4e9).astype(np.uint32),
    "int32": (UNIT * 4e9 - 2e9).astype(np.int32),
    "few counts": (UNIT * 30).astype(np.uint16),
}


def true_psnr_db(sent, received):
    sent = sent.astype(float)
    return 10 * np.log10(np.ptp(sent) ** 2 / np.mean((sent - received) ** 2))


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


@pytest.mark.parametrize("name", DEEP)
@pytest.mark.parametrize("target", [32, 50])
def test_a_deep_tiff_comes_back_in_its_own_type_and_scale(name, target, tmp_path):
    sent = DEEP[name]
    result = topolink.send(tiff(sent), output=tmp_path / "out.tif", target_psnr=target, max_ratio=4, seed=0)
    received = tifffile.imread(tmp_path / "out.tif")
    assert received.dtype == sent.dtype
    assert np.array_equal(received, result.values)
    assert result.acked
    assert result.psnr_db >= target
    assert result.psnr_db == 100 or result.psnr_db == pytest.approx(true_psnr_db(sent, received))
    assert (result.image.shape, result.image.dtype) == ((64, 96, 3), np.uint8)


def test_12_bit_data_in_a_png_comes_back_as_a_png_or_is_refused(tmp_path):
    Image.fromarray(DEEP["12-bit"]).save(tmp_path / "in.png")
    result = topolink.send(tmp_path / "in.png", output=tmp_path / "out.png", seed=0)
    received = np.asarray(Image.open(tmp_path / "out.png"))
    assert 32 < result.psnr_db == pytest.approx(true_psnr_db(DEEP["12-bit"], received))
    for picture, name in ((DEEP["12-bit"], "out.jpg"), (DEEP["float32"], "out.png")):
        with pytest.raises(ValueError, match=r"cannot hold .* \.tif"):
            topolink.send(picture, output=tmp_path / name, on_round=pytest.fail)


def test_white_is_zero_is_shown_inverted_and_written_back_as_it_was(tmp_path):
    sent = DEEP["12-bit"]
    result = topolink.send(tiff(sent, photometric="miniswhite"), output=tmp_path / "out.tif", seed=0)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages.first.photometric.name == "MINISWHITE"
        assert true_psnr_db(sent, file.asarray()) > 32
    assert np.corrcoef(result.image[..., 0].ravel(), sent.ravel())[0, 1] < -0.99


@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">"},
        {"compression": "lzw"},
        {"compression": "zlib", "predictor": True},
        {"tile": (16, 16)},
        {"bigtiff": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["float32", "int16"])
def test_a_tiffs_layout_changes_nothing(name, options):
    assert np.array_equal(images.read(tiff(DEEP[name], **options)).values, DEEP[name])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_tiff_is_turned_as_an_8_bit_one_is(orientation):
    tag = [(ExifTags.Base.Orientation, "H", 1, orientation)]
    shallow, deep = (images.read(tiff(each, extratags=tag)) for each in (GREY, GREY.astype(np.int16)))
    assert np.array_equal(deep.values, shallow.rgb[..., 0])


def test_a_stack_says_that_its_other_pages_are_dropped():
    stack = images.read(tiff(np.stack([DEEP["int16"]] * 2), photometric="minisblack"))
    assert np.array_equal(stack.values, DEEP["int16"])
    assert "only the first" in stack.notes[0]


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return DEEP["float32"][..., None]


@pytest.mark.parametrize(
    "picture", [Tensor(), Image.fromarray(DEEP["float32"]), DEEP["float32"].astype(">f4")]
)
def test_pillow_images_and_anything_with_an_array_are_taken(picture):
    assert np.array_equal(
        topolink.send(picture, seed=0).values, topolink.send(DEEP["float32"], seed=0).values
    )


@pytest.mark.parametrize("options", [{}, {"codec": "digital"}, {"codec": "paper"}, {"harq": "arq"}], ids=str)
def test_the_scale_crosses_the_channel_and_grey_arrives_exactly_grey(options, services):
    deep = topolink.send(DEEP["int32"], seed=0, via=services.transmitter, **options)
    assert np.array_equal(deep.values, topolink.send(DEEP["int32"], seed=0, **options).values)
    assert deep.psnr_db > 32
    for result in (deep, topolink.send(GREY, seed=0, **options)):
        assert (result.image == result.image[..., :1]).all()


def test_the_scale_is_counted():
    picture = images.read(DEEP["float64"])
    deep, shallow = (
        topolink.send(each, codec="paper", ratio="1/3", rounds=1) for each in (picture, picture.rgb)
    )
    assert shallow.rounds[0].digital == 0
    assert deep.channel_uses - shallow.channel_uses >= deep.rounds[0].digital > 17 * 8 / 4


@pytest.mark.parametrize(
    ("picture", "options", "cause"),
    [
        (np.array([[0, np.nan]]), {}, "NaN"),
        (tiff(np.array([[0, np.inf]])), {}, "infinite"),
        (tiff(DEEP["int16"])[:3000], {}, "cannot be read"),
        (UNIT, {"target_psnr": 58}, "at most 55"),
    ],
    ids=["nan", "inf", "cut", "target"],
)
def test_what_cannot_be_kept_is_refused(picture, options, cause):
    with pytest.raises(ValueError, match=cause):
        topolink.send(picture, **options)


@given(
    st.sampled_from(TYPES).flatmap(
        lambda kind: arrays.arrays(kind, (2, 3), elements={"allow_nan": False, "allow_infinity": False})
    )
)
def test_every_value_returns_within_a_level_and_the_extremes_exactly(values):
    values = values / 4 if values.dtype == float else values  # a range must itself be a float
    picture = images.read(values)
    scale, rest = Scale.unpack(picture.scale.pack() + b"rest")
    back = scale.values(picture.rgb[..., 0])
    assert (rest, back.dtype) == (b"rest", values.dtype)
    assert abs(scale.levels(back) - scale.levels(values)).max() <= 1
    if values.itemsize < 8:
        assert (back.min(), back.max()) == (values.min(), values.max())
