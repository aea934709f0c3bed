import csv
import os
import pickle
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import torch

import topolink
from tests.tools import documented, free_ports
from topolink import link, models
from topolink.codecs.paper.tiles import Topology
from topolink.components import Components
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources import images
from topolink.sources.images import quality
from topolink_cli.main import main
from topolink_evaluation.paper import arms
from topolink_evaluation.paper.run import trained
from topolink_trainer import checkpoint, cifar
from topolink_trainer.data import cut_tiles
from topolink_trainer.paper import judges
from topolink_trainer.paper.data import Crops
from topolink_trainer.paper.export import open_run
from topolink_trainer.paper.run import METHODS, Recipe, take_over
from topolink_trainer.paper.stages import Stages
from topolink_trainer.paper.systems import SYSTEMS, Design

SHEET = sample("shapes", 192, 256) // 2 + sample(height=192, width=256) // 2
TILES = cut_tiles([SHEET])
QUICK = ["--preset", "small", "--minutes", "0.01"]


@pytest.fixture
def sheet(tmp_path):
    images.save(SHEET, tmp_path / "sheet.png")
    return str(tmp_path / "sheet.png")


@pytest.fixture
def vgg16_of_the_shipped_model(monkeypatch):
    """The same weights as the hub's, so that these tests need no network."""
    networks = Design().build()
    take_over(networks, models.load(kind="paper"))
    weights = networks["tda-recovery"].decision.features.state_dict()
    monkeypatch.setattr(
        judges.DecisionNetwork, "fetch_vgg16", lambda self: self.features.load_state_dict(weights)
    )


@pytest.mark.parametrize("copies", [1, 3])
def test_the_training_twin_in_pytorch_scores_what_the_link_does_in_onnx(copies):
    networks = Design().build()
    stages = Stages(Design(), networks, take_over(networks, models.load(kind="paper")), weighted=True)
    snr = np.tile(10**0.4 * (np.arange(3) < copies), (16, 1))
    with torch.no_grad():
        errors = stages.send(cut_tiles([SHEET[:64]]), snr, np.random.default_rng(0)).errors
    result = topolink.send(SHEET[:64], codec="paper", ratio="1/3", rounds=copies, snr_db=4, seed=0)
    assert result.psnr_db == pytest.approx(quality.psnr_of(255**2 * errors.mean().item()), abs=0.4)


def test_each_stage_trains_what_the_paper_says():
    design, rng = Design(preset_name="small"), np.random.default_rng(0)
    networks = design.build()
    stages, learners = Stages(design, networks, Topology.fit(TILES, 28), weighted=False), {}
    for stage in range(1, 6):
        networks.zero_grad()
        stages.loss(TILES[:4], stage, rng).backward()
        learners[stage] = {
            ".".join(name.split(".")[: 1 if "sim32" in name else 2])
            for name, parameter in networks.named_parameters()
            if parameter.grad is not None
        }
    codec = {"encoder.swin", "encoder.mlp1", "decoder.mlp2", "decoder.mlp3", "decoder.swin"}
    judging = {"tda-recovery.tda_decoder", "tda-recovery.decision", "sim32", "sim32-header"}
    assert learners == {1: codec, 2: codec, 3: {"decoder.mlp2"}, 4: judging, 5: codec | judging}
    assert list(dict.fromkeys(stages.at(done) for done in np.linspace(0, 0.999, 200))) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    ("preset", "side", "symbols"), [("cifar", 32, 1024), ("high-resolution", 256, 12_288)]
)
def test_every_system_has_the_ratio_of_its_preset(system, preset, side, symbols):
    design = Design(system, preset)
    with torch.device("meta"):
        networks, snr_db = design.build(), torch.ones(1)
        code = networks["encoder"](torch.ones(1, side, side, 3), torch.ones(1, design.features), snr_db)
        seen = networks["decoder"](code.repeat(1, 1, 1, design.copies), snr_db)
    assert code.numel() / 2 == symbols
    assert (seen[0] if design.features else seen).shape == (1, side, side, 3)


def test_the_documented_codec_of_ones_own_trains_exports_and_serves_any_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "patches.py").write_text(documented("paper.md", "python", "def build"))
    (tmp_path / "photos").mkdir()
    for name in "ab":
        images.save(SHEET, tmp_path / f"photos/{name}.png")
    options = "--system patches:build --preset high-resolution --minutes 0.03"
    assert main(f"paper train photos {options}".split()) == 0
    assert main(["paper", "export"]) == 0
    image, settings = SHEET[:90, :130], Settings(codec="paper", ratio=1 / 16)
    result = topolink.send(image, codec="paper", ratio="1/16", model="runs/paper/model", seed=0)
    assert [each.analog for each in result.rounds] == [96 * 144 * 3 // 16]
    components = Components.of(settings, lambda kind: open_run(tmp_path / "runs/paper"))
    assert (
        quality.psnr_db(result.image, link.transfer(images.read(image), components, Weather(seed=0))[0].rgb)
        > 50
    )


def test_two_processes_under_torchrun_train_one_run_that_one_can_resume(sheet, tmp_path):
    train = ["paper", "train", sheet, "-o", str(tmp_path), "--system", "sc-tda", "--preset", "small"]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        f"--master-port={free_ports()}",
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run(
        [*torchrun, "-m", "topolink_cli", *train, "--minutes", "0.02"],
        check=True,
        env=environment,
        timeout=240,
    )
    networks = Design("sc-tda", "small").build()
    first = checkpoint.restore(tmp_path / checkpoint.FILE_NAME, networks)
    assert main([*train, "--minutes", str(first.seconds / 60 + 0.01)]) == 0
    second = checkpoint.restore(tmp_path / checkpoint.FILE_NAME, networks)
    assert second.step > first.step > 0
    assert second.curve[: len(first.curve)] == first.curve
    assert open_run(tmp_path).kind == "paper"


def test_reproduce_gives_every_arm_table_and_plot(sheet, tmp_path, vgg16_of_the_shipped_model):
    out = tmp_path / "out"
    options = ["--preset", "small", "--minutes", "0.001", "-C", "32", "--first", "3"]
    assert main(["paper", "reproduce", sheet, sheet, "-o", str(out), *options]) == 0
    rows = list(csv.DictReader((out / "arms.csv").read_text().splitlines()))
    assert len({(row["system"], row["features"]) for row in rows}) == 8
    for row in rows:
        if row["system"] == "digital":
            assert float(row["ratio_used"]) <= 1 / 3 + 1e-6
        else:
            assert float(row["ratio_used"]) > float(row["rounds_used"]) / 3
            assert row["detector"] or row["rounds_used"] == row["transmissions"]
    assert any(row["detector"] == "tda-recovery" and float(row["rounds_used"]) < 3 for row in rows)
    assert len(list(out.glob("*.png"))) == 4
    assert [len((out / f"table-{number}.csv").read_text().splitlines()) for number in (1, 4)] == [4, 6]
    assert trained(Recipe(sheet, Design(preset_name="small"), 0.001), out).folder.is_relative_to(out)


def test_every_ratio_has_its_arms_with_476_features():
    found = {(each.system, each.code_width) for each in arms.designs("cifar", [8]) if each.features == 476}
    assert found == {(system, width) for system in ("sc-tda", "sc-tda-harq") for width in (8, 32)}


def test_the_tables_of_high_resolution_never_come_from_the_shipped_model(sheet, tmp_path, capsys):
    options = ["--preset", "high-resolution", "--minutes", "0", "-o", str(tmp_path)]
    assert main(["paper", "reproduce", sheet, sheet, *options]) != 0
    assert "give --model" in capsys.readouterr().err


def test_large_photos_are_only_cropped_and_a_tenth_of_them_is_held_out(tmp_path):
    rows, columns = np.mgrid[:260, :1300]
    for number in range(81):
        photo = np.stack([rows, columns, 0 * rows + number], 2)[:, : 1300 if number < 2 else 260]
        images.save(photo.astype(np.uint8), tmp_path / f"{number:02}.bmp")
    crops = Crops.of(str(tmp_path), 256)
    batch = crops.batch(np.random.default_rng(0), 300)
    assert crops.held_out[:, 0, 0, 2].tolist() == list(range(0, 81, 10))
    assert 1 in batch[:, 0, 0, 2]
    assert (batch[:, 0, 0, 2] % 10).all()
    for axis in (0, 1):  # neighbours still differ by one, in the same direction
        assert (np.diff(batch[..., axis], axis=axis + 1) == 1).all()


def test_in_every_recipe_a_collapsed_embedding_has_a_loss():
    network = judges.DecisionNetwork()
    torch.nn.init.zeros_(network.project[-1].weight)
    thumbnails = torch.rand(min(min(each.batches.values()) for each in METHODS.values()), 32, 32, 3)
    assert network.loss(thumbnails, thumbnails).item() == pytest.approx(0.5, abs=0.01)


def test_a_run_of_another_design_is_left_alone(sheet, tmp_path, capsys):
    train = ["paper", "train", sheet, "-o", str(tmp_path), *QUICK, "--system"]
    assert main([*train, "deepjscc"]) == 0
    before = (tmp_path / checkpoint.FILE_NAME).read_bytes()
    assert main([*train, "sc"]) != 0
    assert "choose another --out" in capsys.readouterr().err
    assert (tmp_path / checkpoint.FILE_NAME).read_bytes() == before


@pytest.mark.parametrize("version", ["python", "binary"])
@pytest.mark.parametrize("packed", [False, True])
def test_cifar_is_read_in_each_official_form(version, packed, tmp_path):
    source = tmp_path / "cifar-10-batches"
    source.mkdir()
    for name, part in {
        "data_batch_1": TILES[:20],
        "data_batch_2": TILES[20:40],
        "test_batch": TILES[40:],
    }.items():
        rows = part.transpose(0, 3, 1, 2).reshape(len(part), -1)
        if version == "binary":
            (source / f"{name}.bin").write_bytes(np.pad(rows, ((0, 0), (1, 0))).tobytes())
        else:
            (source / name).write_bytes(pickle.dumps({b"data": rows, b"labels": [0] * len(part)}, 3))
    if packed:
        with tarfile.open(tmp_path / "cifar-10.tar.gz", "w:gz") as archive:
            archive.add(source, source.name)
        source = tmp_path / "cifar-10.tar.gz"
    assert np.array_equal(cifar.read(source, "train"), TILES[:40])
    assert np.array_equal(cifar.read(source, "test"), TILES[40:])


def test_reading_cifar_runs_no_code_of_the_files_choice(tmp_path):
    (tmp_path / "data_batch_1").write_bytes(f"cos\nmkdir\n(V{tmp_path}/made\ntR.".encode())
    with pytest.raises(ValueError, match="not a whole CIFAR-10"):
        cifar.read(tmp_path, "train")
    assert not (tmp_path / "made").exists()
