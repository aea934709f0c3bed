"""`topolink complex`, and the quality that its docs report."""

import csv
import json

import numpy as np
import pytest

import topolink
from topolink.sources.complexes.sampling import synthetic
from topolink_cli.main import main
from topolink_evaluation.simplicial.grid import Cell
from topolink_evaluation.simplicial.trials import Trials
from topolink_trainer.simplicial.dataset import Split


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_send_writes_a_row_for_each_simplex_and_no_formula(tmp_path):
    (tmp_path / "in.csv").write_text("Authors,Citations\n=1+1;b;c,4\nc;d,0\n")
    assert main(["complex", "send", "in.csv", "-o", "out.csv", "--seed", "1", "--separator", ";"]) == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        values = {row["simplex"]: float(row["value"]) for row in csv.DictReader(file)}
    fours = ["'=1+1", "b", "c", "'=1+1;b", "'=1+1;c", "b;c", "'=1+1;b;c"]
    assert values == dict.fromkeys(fours, 4) | {"d": 0, "c;d": 0}


def test_send_says_how_it_read_the_table_and_never_hides_rounding(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("authors,citations\nZoë;Bo,1000\nBo;Cy,73\nDi;Ed,1425.72\n", "cp1252")
    send = "complex send in.csv -o out.csv --seed 1 --encoding cp1252 --snr-db 20"
    for damage, told in (("", "all 8 values are exact"), ("--missing 0.01", "close (within 10%)")):
        assert main(f"{send} {damage}".split()) == 0
        printed = capsys.readouterr().out
        assert (
            "3 rows with 5 different members: ';' between members, decimal mark '.', encoding cp1252"
            in printed
        )
        assert told in printed
        rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
        assert {row["sent"] for row in rows} == {"1000", "1073", "73", "1425.72"}
        assert all((row["outcome"] == "exact") == (row["value"] == row["sent"]) for row in rows)
        assert any(row["outcome"] == "close" for row in rows) == bool(damage)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("send nowhere.csv", "cannot read nowhere.csv"),
        ("send in.csv -o in.csv", "it is the input"),
        ("send in.csv --snr-db nan", "snr_db must be"),
        ("sample in.csv", "exists already"),
        ("train --method best", "method must be"),
    ],
)
def test_bad_input_is_one_line_and_harms_nothing(arguments, cause, tmp_path, capsys):
    assert main(["complex", "sample", "in.csv"]) == 0
    before = (tmp_path / "in.csv").read_bytes()
    assert main(["complex", *arguments.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert (tmp_path / "in.csv").read_bytes() == before


def test_a_trained_model_repairs_far_more_than_rows_alone_can():
    assert main(["complex", "train", "--rounds", "40", "-o", "mine"]) == 0
    trained, alone = (
        topolink.send_complex(synthetic(), missing=0.5, seed=0, **options).report()["right"]["damaged"]
        for options in ({"model": "mine"}, {"topology": False})
    )
    assert trained > 0.9 > 0.4 > alone


def test_evaluate_runs_every_method_and_plots(tmp_path):
    assert (
        main(
            [
                "complex",
                "evaluate",
                "--headline",
                "--seeds",
                "1",
                "--walks",
                "1",
                "--rounds",
                "3",
                "-o",
                "out",
            ]
        )
        == 0
    )
    rows = json.loads((tmp_path / "out.json").read_text())["rows"]
    assert len({row["method"] for row in rows}) == 11
    assert all(row["most_uses"] <= 5 for row in rows if "most_uses" in row)
    assert (tmp_path / "out-learning.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("snr_db", "kind", "expected"),
    [(20, "missing", 0.996), (20, "distorted", 0.995), (5, "distorted", 0.991)],
)
def test_the_shipped_model_scores_what_the_docs_say(shared, snr_db, kind, expected):
    split = Split.of(shared / "simplicial/papers.csv")
    row = Trials(split, 0, 8, 0).run(Cell("default", 10, snr_db, kind, 0.5))
    assert row["damaged"] == pytest.approx(expected, abs=0.005)
    assert (row["structure_exact"], np.ceil(row["most_uses"])) == (1, 5)
