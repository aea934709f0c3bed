import json
import re
import socket
import subprocess
import sys

import numpy as np
import pytest

import topolink
from topolink.samples import sample
from topolink.sources import images
from topolink_cli.main import main

IMAGE = sample(height=64, width=96)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images.save(IMAGE, tmp_path / "in.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "in.png").read_bytes()[:900])
    (tmp_path / "words.png").write_text("not a picture")
    return tmp_path


def test_json_and_the_saved_picture_are_those_of_the_python_api(capsys):
    assert main(["send", "in.png", "-o", "out.png", "--ratio", "1/16", "--seed", "5", "--json"]) == 0
    report, result = json.loads(capsys.readouterr().out), topolink.send("in.png", ratio=1 / 16, seed=5)
    assert np.array_equal(images.load("out.png"), result.image)
    for name in ("psnr_db", "channel_uses", "ratio", "acked"):
        assert report[name] == getattr(result, name)
    assert len(report["rounds"]) == len(result.rounds)


def test_it_prints_a_line_for_each_round_and_aims_at_32_db(capsys):
    assert main(["send", "in.png", "--seed", "1"]) == 0
    *rounds, verdict = capsys.readouterr().out.splitlines()
    assert len(rounds) == len(topolink.send(IMAGE, seed=1).rounds)
    assert re.match(r"round \d+  ACK .* meets 32$", rounds[-1])
    assert verdict.startswith("ACKed: ")


def test_a_picture_short_of_its_target_is_saved_and_plainly_marked(capsys):
    assert main(["send", "in.png", "-o", "out.png", "--target-psnr", "55", "--max-ratio", "1/16"]) == 0
    assert "NOT ACKed" in capsys.readouterr().out
    assert images.load("out.png").shape == IMAGE.shape


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.png", "missing.png does not exist"),
        ("cut.png", "truncated"),
        ("words.png", "not an image"),
        ("in.png cut.png -o words.png", "it is not a folder"),
        (". -o .", "it is an input"),
        ("in.png --snr-db nan", "snr_db must be a number"),
        ("in.png --snr-db loud", "--snr-db"),
        ("in.png --expected-snr-db inf", "expected_snr_db"),
        ("in.png --ratio 1/5000", "too small for the header"),
        ("in.png --ratio 1/0", "ratio must be"),
        ("in.png --ratio 1/16 --target-psnr 30", "not both"),
        ("in.png --rounds 0", "rounds must be"),
        ("in.png --seed -1", "seed must be"),
        ("in.png --channel foam", "awgn, rayleigh"),
        ("in.png --channel rayleigh --slot 1", "no room for pilots"),
        ("in.png --model nowhere", "not a model folder"),
        ("in.png -o in.png", "it is the input"),
        ("in.png -o nowhere/out.png", "does not exist"),
        ("in.png -o out.txt", ".png"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause_and_leaves_no_file(arguments, cause, folder, capsys):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["send", "-o", "out.png", *arguments.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_folder_and_files_are_each_sent_and_a_bad_one_stops_no_other(folder, capsys):
    (folder / "more/deep").mkdir(parents=True)
    for name in ("more/a.png", "more/a.bmp", "more/deep/b.bmp"):
        images.save(IMAGE, folder / name)
    assert main(["send", "cut.png", "more", "in.png", "-o", "out", "--seed", "2", "--json"]) == 1
    printed, expected = capsys.readouterr(), topolink.send(IMAGE, seed=2)
    assert [json.loads(line)["psnr_db"] for line in printed.out.splitlines()] == [expected.psnr_db] * 4
    assert re.fullmatch(
        "topolink: cut.png .*truncated.*\ntopolink: 1 of 5 files were not sent\n", printed.err
    )
    saved = {path.relative_to(folder / "out").as_posix(): path for path in images.find(folder / "out")}
    assert set(saved) == {"a.png.png", "a.bmp.png", "deep/b.png", "in.png"}
    assert all(np.array_equal(images.load(path), expected.image) for path in saved.values())


def test_two_inputs_never_share_an_output(folder, capsys):
    (folder / "more").mkdir()
    images.save(IMAGE, folder / "more/in.png")
    assert main(["send", "in.png", "more/in.png", "-o", "out"]) == 1
    assert "2 inputs would be saved as" in capsys.readouterr().err
    assert not (folder / "out").exists()


def test_a_service_that_is_down_is_named(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert main(["send", "in.png", "--via", address]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert f"transmitter at {address}" in line


def test_help_shows_flags_without_a_value_and_one_ellipsis(capsys):
    assert main(["send", "--help"]) == 0
    shown = capsys.readouterr().out
    assert re.search(r"--json +Print", shown)
    assert shown.splitlines()[0].count("...") == 1


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [("--help", {"numpy", "grpc"}), ("send in.png", {"torch", "topolink_trainer"})]
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    script = "import sys; from topolink_cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *arguments.split()], capture_output=True, text=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "typer" in loaded
    assert not unwanted & loaded
