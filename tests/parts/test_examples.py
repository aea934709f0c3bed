import runpy

import pytest

from tests.tools import ROOT


@pytest.mark.parametrize(
    ("name", "printed", "written"),
    [
        ("own_channel", "saturating   ACKed", None),
        ("own_model", "patches & 16 & no &", "own-model.pdf"),
        ("harq_rounds", "Round 2", "harq-rounds.png"),
    ],
)
def test_an_example_runs(name, printed, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / f"examples/{name}.py", run_name="__main__")
    assert printed in capsys.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == [written] * bool(written)
