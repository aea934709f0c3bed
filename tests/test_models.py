import json
import shutil

import pytest

import topolink
from topolink import models
from topolink.samples import sample


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(models.SHIPPED, tmp_path / "model")


def test_the_shipped_model_is_whole_and_under_16_mebibytes():
    model = models.load()
    assert {path.name for path in models.SHIPPED.iterdir()} == {models.MANIFEST, *model.file_names}
    assert sum(len(model.read(name)) for name in model.file_names) < 16 << 20


def test_a_damaged_file_is_named(copy):
    (copy / "decoder.onnx").write_bytes(b"x")
    with pytest.raises(ValueError, match=r"decoder\.onnx is damaged"):
        topolink.send(sample(height=32, width=32), model=copy)


def test_a_later_format_is_refused(copy):
    manifest = json.loads((copy / models.MANIFEST).read_text())
    (copy / models.MANIFEST).write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(ValueError, match="format 2"):
        models.load(copy)


def test_a_changed_file_changes_the_name(copy):
    assert models.load(copy).name == models.load().name
    assert models.write(copy, {"gains.json": b"{}"}).name != models.load().name
