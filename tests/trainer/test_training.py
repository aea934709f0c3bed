import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import topolink
from tests.tools import wait_for
from topolink import link, models
from topolink.codecs.default.bases import Bases
from topolink.codecs.default.codec import AnalogCodec, DefaultCodec
from topolink.components import Components
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources import images
from topolink.sources.images import quality
from topolink_cli.main import main
from topolink_trainer import checkpoint, comparison, loop
from topolink_trainer.codec.episodes import Conditions, stage
from topolink_trainer.codec.export import export_networks, import_networks
from topolink_trainer.codec.loss import squared_errors
from topolink_trainer.codec.rotation import basis_matrices
from topolink_trainer.codec.supply import Stager, planned_ahead
from topolink_trainer.data import Pictures
from topolink_trainer.networks.presets import build_networks
from topolink_trainer.networks.swin import SwinBlock

IMAGE = sample("shapes", 192, 256) // 2 + sample(height=192, width=256) // 2


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(4):
        images.save(sample(height=100 + 30 * seed, width=160, seed=seed), tmp_path / f"photos/{seed}.png")
    (tmp_path / "photos/broken.jpg").write_text("no picture")
    return tmp_path / "photos"


@pytest.mark.parametrize("hybrid", [True, False])
def test_the_training_twin_in_pytorch_scores_what_the_link_does_in_onnx(hybrid):
    model = models.load()
    codec, networks = (DefaultCodec if hybrid else AnalogCodec)(model), import_networks(model)
    conditions, rng = Conditions(ratio=1 / 24, hybrid=hybrid), np.random.default_rng(0)
    episode = stage(codec.planner, IMAGE[None], conditions, rng)
    tables = model.tables("tables")
    matrices = basis_matrices(Bases(tables["bases"], tables["basis_variances"]), torch.device("cpu"))
    with torch.no_grad():
        twin_db = np.mean(
            [quality.psnr_of(squared_errors(episode, networks, matrices).item()) for _ in range(8)]
        )
    components = Components.of(Settings(ratio=1 / 24, codec=codec))
    received = [link.transfer(images.read(IMAGE), components, Weather(seed=seed))[0] for seed in range(8)]
    assert np.mean([quality.psnr_db(IMAGE, each.rgb) for each in received]) == pytest.approx(twin_db, abs=0.4)


@pytest.mark.parametrize("shifted", [False, True])
def test_attention_ignores_the_padding_at_a_ragged_edge(shifted):
    block, token = SwinBlock(16, 2, 4, shifted), torch.randn(16)
    assert torch.allclose(block(token.expand(1, 5, 7, 16)), block(token.expand(1, 1, 1, 16)), atol=1e-5)


def test_the_loop_learns_and_resumes_where_it_stopped(tmp_path):
    def run(minutes):
        network, inputs = torch.nn.Linear(4, 1), torch.ones(1, 4)
        network.load_state_dict({"weight": torch.zeros(1, 4), "bias": torch.zeros(1)})

        def loss_of(rng=None, done=0):
            return (network(inputs) - 5).square().mean()

        path = tmp_path / checkpoint.FILE_NAME
        return loop.fit(network, loss_of, lambda: {"loss": loss_of().item()}, path, minutes=minutes)

    first = run(0.005)
    second = run(minutes := first.seconds / 60 + 0.02)
    assert second.step > first.step > 0
    assert second.curve[: len(first.curve)] == first.curve
    assert second.curve[-1]["loss"] < first.curve[-1]["loss"] <= 25
    assert run(minutes) == second


def test_a_wider_preset_trains_in_legs(photos, tmp_path, capsys):
    command = [
        "train",
        str(photos),
        "-o",
        str(tmp_path),
        "--preset",
        "wide",
        "--minutes",
        "9",
        "--leg",
        "1e-4",
    ]
    for step in (1, 2):
        assert main([*command, "--predictor-only"]) == 0
        assert "This leg is done" in capsys.readouterr().out
        assert checkpoint.progress_of(tmp_path / checkpoint.FILE_NAME).step == step
    weights = checkpoint.weights_of(tmp_path / checkpoint.FILE_NAME)
    assert len(weights["decoder.stem.bias"]) > len(import_networks(models.load())["decoder"].stem.bias)
    assert weights["predictor.pixel_head.weight"].any()
    assert not weights["decoder.pixel_head.weight"].any()


def test_batches_that_are_planned_ahead_keep_coming(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    stager, rng = (
        Stager(Pictures([IMAGE]), models.load().tables("tables"), 2, None, None),
        np.random.default_rng(0),
    )
    with planned_ahead(stager, torch.device("cpu"), 0) as draw:
        first = draw(rng)
        wait_for(lambda: draw(rng) is not first)
    assert first.residual.shape == (2, 15, 15, 768)


def test_a_run_continues_from_the_shipped_weights_and_exports_a_working_model(
    photos, tmp_path, caplog, capsys
):
    run = tmp_path / "run"
    assert main(["train", str(photos), "-o", str(run), "--minutes", "0.02", "--learning-rate", "1e-4"]) == 0
    assert "broken.jpg" in caplog.text
    assert main(["export", str(run), "--transfers", "20"]) == 0
    # Twenty transfers teach a detector far less than the shipped one knows.
    assert re.search(
        r"(?s)Codec at ratio 1/16: new .* old .*Detectors: new .* Keeping the\s+old", capsys.readouterr().out
    )
    assert models.load(run / "model").read("decision-no-tda.onnx") == models.load().read(
        "decision-no-tda.onnx"
    )
    shipped, own = (
        topolink.send(IMAGE, ratio="1/24", seed=0, model=model) for model in (None, run / "model")
    )
    assert own.psnr_db == pytest.approx(shipped.psnr_db, abs=0.2)
    assert topolink.send(IMAGE, seed=0, model=run / "model").rounds[-1].estimate is not None


def test_the_better_codec_is_told_from_the_worse(tmp_path):
    networks = export_networks(build_networks("standard"))  # untrained
    worse = models.write(shutil.copytree(models.SHIPPED, tmp_path / "worse"), networks)
    conditions = comparison.Conditions([IMAGE], None, (10,))
    assert conditions.codec_is_better(models.load(), worse)
    assert not conditions.codec_is_better(worse, models.load())


@pytest.mark.parametrize("option", ["--scratch", "--new-tables"])
def test_a_run_fits_its_own_tables(photos, tmp_path, option):
    assert main(["train", str(photos), "-o", str(tmp_path), "--minutes", "0.01", option]) == 0
    assert (tmp_path / "tables.safetensors").read_bytes() != models.load().read("tables.safetensors")
    assert checkpoint.progress_of(tmp_path / checkpoint.FILE_NAME).curve[-1]["hybrid_psnr_db"] > 25
    assert json.loads((tmp_path / "recipe.json").read_text())["folder"] == str(photos)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train nowhere", "not a folder"),
        ("train .", "holds no images"),
        ("train . --minutes nan", "minutes must be"),
        ("export .", "no checkpoint"),
    ],
)
def test_bad_input_is_named(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) != 0
    assert cause in capsys.readouterr().err


def test_training_killed_at_any_moment_leaves_a_whole_checkpoint(tmp_path):
    script = (
        "import sys, pathlib, torch; from topolink_trainer import loop;"
        "loop._SAVE_EVERY_S = 0; loop._VALIDATIONS = 1;"
        "network = torch.nn.Embedding(1000, 1000);"
        "loop.fit(network, lambda *_: network.weight.sum(), dict, pathlib.Path(sys.argv[1]), minutes=9)"
    )
    path, steps = tmp_path / checkpoint.FILE_NAME, [0]

    def stored_step():
        return checkpoint.restore(path, torch.nn.Embedding(1000, 1000)).step if path.exists() else 0

    for _ in range(3):
        with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.DEVNULL) as process:
            wait_for(lambda: stored_step() > steps[-1] + 3)
            process.kill()
        steps.append(stored_step())
    assert min(np.diff(steps)) > 3
