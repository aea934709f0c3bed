import json
import shutil
import subprocess
from pathlib import Path

import pytest

import topolink
from topolink import models
from topolink.samples import sample
from topolink.sources import images
from topolink_cli.main import main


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
    (copy / models.MANIFEST).write_text(json.dumps(manifest | {"format": models.FORMAT + 1}))
    with pytest.raises(ValueError, match=f"format {models.FORMAT + 1}"):
        models.load(copy)


@pytest.mark.parametrize(("commit", "psnr_db"), [("4c2c151", 36.70), ("80b5fce", 37.29)], ids=["1", "2"])
def test_a_model_of_an_earlier_format_scores_what_it_did_and_trains_on(tmp_path, commit, psnr_db):
    command = ["git", "archive", f"{commit}:topolink/models/default"]
    archive = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    image = sample("shapes", 128, 192) // 2 + sample(height=128, width=192) // 2
    assert topolink.send(image, ratio="1/16", seed=0, model=tmp_path).psnr_db == pytest.approx(
        psnr_db, abs=0.1
    )
    assert topolink.send(image, seed=0, model=tmp_path).acked

    (photos := tmp_path / "photos").mkdir()
    for number in range(2):
        images.save(image, photos / f"{number}.png")
    run = tmp_path / "run"
    for minutes in ("0.001", "0.03"):  # the second resumes a checkpoint that has no predictor
        assert (
            main(["train", str(photos), "--from", str(tmp_path), "-o", str(run), "--minutes", minutes]) == 0
        )
    assert (run / "tables.safetensors").read_bytes() == (tmp_path / "tables.safetensors").read_bytes()


def test_a_changed_file_changes_the_name(copy):
    assert models.load(copy).name == models.load().name
    assert models.write(copy, {"gains.json": b"{}"}).name != models.load().name


def test_a_graph_that_is_replaced_does_not_run_as_its_old_8_bit_copy(copy):
    model = models.write(copy, {"decoder.onnx": models.load().read("predictor.onnx")})
    assert [name for name in model.file_names if name.endswith(models.INT8)] == ["predictor" + models.INT8]


def test_the_8_bit_graphs_score_what_the_float_ones_do(copy):
    floats = {name: models.load().read(name) for name in ("predictor.onnx", "decoder.onnx")}
    image = sample("text", 128, 192) // 2 + sample(height=128, width=192) // 2
    quantised, exact = (
        topolink.send(image, ratio="1/16", seed=0, model=each)
        for each in (None, models.write(copy, floats).folder)
    )
    assert 0 < abs(quantised.psnr_db - exact.psnr_db) < 0.03


def test_the_shipped_model_is_called_default():
    assert models.load().name.startswith("default@")
