"""What topolink does to the machine that it runs on, and what it asks of it."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import version

import onnxruntime
import pytest
from packaging.requirements import Requirement

from tests.tools import ROOT
from topolink import threads
from topolink.models import runtime

SEND = "import topolink, numpy; topolink.send(numpy.zeros((8, 8, 3), 'uint8'))"


def run(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    return subprocess.run(
        [sys.executable, "-c", script],
        env=inherited | environment,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


@pytest.mark.parametrize("script", [SEND, "import topolink_trainer.onnx_files"])
def test_no_library_stores_a_device_id_or_queues_telemetry(script, tmp_path):
    script += "\nfrom huggingface_hub import constants; print(constants.HF_HUB_DISABLE_TELEMETRY)"
    # ONNX Runtime keeps quiet by itself where it sees a CI variable.
    assert run(script, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path), CI="") == "True\n"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_weights_download_however_long_the_hubs_timeouts_are():
    script = "from topolink_trainer.networks.vgg import vgg16_features\n"
    script += "print(tuple(vgg16_features()['0.weight'].shape))"
    decades = dict.fromkeys(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"], "1500000000")
    assert run(script, **decades) == "(64, 3, 3, 3)\n"


def test_kernels_run_where_numba_has_no_place_for_its_cache(tmp_path):
    (tmp_path / "file").touch()
    script = "from topolink import link; from topolink.detectors.sketch import sums; import numpy as np\n"
    script += "print(len(sums(np.ones((4, 4, 3), 'uint8'), 8, 1.0)))"
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file/cache"),
    }
    assert run(script, **nowhere) == "8\n"


@pytest.mark.parametrize(("value", "count"), [("4,2", 4), (" 3", 3), ("", 0), ("auto", 0)])
def test_omp_num_threads_may_be_a_list(value, count, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert threads.asked_for() == count


def test_cudas_libraries_are_loaded_before_its_provider_is_chosen(monkeypatch, capsys):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("preloaded"))
    assert runtime.providers()[0] == "CUDAExecutionProvider"
    assert capsys.readouterr() == ("", "preloaded\n")


def test_every_requirement_has_a_lower_bound_that_these_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + [
        line for each in project["optional-dependencies"].values() for line in each
    ]
    required = [each for each in map(Requirement, lines) if each.name != "topolink"]
    assert [
        each.name for each in required if not each.specifier or version(each.name) not in each.specifier
    ] == []
