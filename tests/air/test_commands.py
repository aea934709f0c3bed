"""`topolink transmit` and `topolink receive`, through files and pipes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sigmf.validate
import soundfile

import topolink
from topolink.air.recordings import reading, writing
from topolink.samples import sample
from topolink.sources import images
from topolink_cli.main import main

PICTURE = images.read(sample("shapes", 48, 64))


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images.save(PICTURE, "in.png")


def transmit(output, *options):
    return main(["transmit", "in.png", "-o", output, "--seconds", "2", *options])


@pytest.mark.parametrize(
    "suffix", ["wav", "flac", "opus", "mp3", "cf32", "ci16", "cu8", "sigmf", "sigmf-meta"]
)
def test_a_picture_goes_through_a_file(suffix, capsys):
    assert transmit(f"air.{suffix}") == 0
    assert ("voice" if suffix in ("wav", "flac", "opus", "mp3") else "wide") in capsys.readouterr().out
    assert main(["receive", f"air.{suffix}", "-o", "out.png"]) == 0
    assert PICTURE.psnr_db(images.read("out.png")) > 33
    if "sigmf" in suffix:
        sigmf.validate.main((f"air.{suffix}",))


def test_an_sdr_may_record_at_another_rate_than_the_signal_needs():
    band = ["--sample-rate", "250000", "--bandwidth-hz", "20000"]
    assert transmit("air.cu8", *band) == 0
    assert main(["receive", "air.cu8", "-o", "out.png", *band]) == 0
    assert main(["receive", "air.cu8", "-o", "out.png"]) == 1
    assert transmit("air.sigmf", *band) == 0
    assert main(["receive", "air.sigmf", "-o", "out.png"]) == 0


def test_an_mp3_file_is_read_in_blocks_as_it_is_whole():
    noise = np.random.default_rng(0).normal(0, 0.1, 60_000)
    soundfile.write("air.mp3", noise, 48_000, bitrate_mode="CONSTANT", compression_level=0.99)
    with reading.opened(Path("air.mp3"), None, None) as recording:
        heard = np.concatenate(list(recording.blocks))[:, 0]
    assert np.allclose(heard, soundfile.read("air.mp3")[0], atol=1e-4)


def test_a_callsign_stays_text_and_no_file_is_replaced_unasked(capsys):
    calls = ["007", "../../x", "1E5"]
    sounds = [
        topolink.transmit(PICTURE, seconds=2, callsign=call, sample_rate=8000).samples for call in calls
    ]
    soundfile.write("three.wav", np.concatenate(sounds), 8000)
    assert main(["receive", "three.wav", "-o", "heard", "--json"]) == 0
    printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [each["callsign"] for each in printed] == calls
    assert len(list(Path("heard").iterdir())) == 6
    for each in printed:
        assert json.loads(Path(each.pop("file")).with_suffix(".json").read_text()) == each
        assert {"time", "snr_db", "estimated_psnr_db"} < each.keys()

    Path("out-2.png").write_text("mine")
    assert main(["receive", "three.wav", "-o", "out.png"]) == 0
    assert {path.name for path in Path().glob("out*")} == {"out.png", "out-2.png", "out-3.png", "out-4.png"}
    assert Path("out-2.png").read_text() == "mine"


def test_a_stream_gives_a_picture_while_it_runs_and_one_cut_short_by_an_interrupt():
    wav = writing.encode(topolink.transmit(PICTURE, seconds=4, sample_rate=8000), "wav")
    endless = wav[:40] + b"\0\0\0\x7f" + wav[44:] + wav[44:-8000]  # a recorder does not know the length
    command = [sys.executable, "-m", "topolink_cli", "receive", "-", "-o", "heard"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as receiver:
        receiver.stdin.write(endless)
        receiver.stdin.flush()
        assert b"100% heard" in receiver.stdout.readline()
        receiver.send_signal(signal.SIGINT)
        rest, _ = receiver.communicate()
    assert b"64x48 image" in rest
    assert receiver.returncode == 0


def test_raw_samples_go_to_standard_output(capfdbinary):
    assert transmit("-", "--format", "s16", "--sample-rate", "8000") == 0
    Path("air.raw").write_bytes(capfdbinary.readouterr().out)
    assert main(["receive", "air.raw", "--format", "s16", "--sample-rate", "8000", "-o", "out.png"]) == 0


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("receive noise.wav -o out.png", "no transmission was found"),
        ("receive missing.wav -o out.png", "cannot read missing.wav"),
        ("receive in.png -o out.png", "give its format"),
        ("receive in.png -o in.png", "it is the input"),
        ("receive noise.wav -o -", "cannot go to a pipe"),
        ("receive noise.wav -o out.txt", "end its name in .png"),
        ("receive noise.wav --format s16 -o out.png", "need a sample_rate"),
        ("receive broken.sigmf-meta -o out.png", "as SigMF"),
        ("transmit in.png -o out.txt", "end its name in one of .wav"),
        ("transmit in.png -o in.png --format wav", "it is the input"),
        ("transmit in.png -o out.opus --sample-rate 44100 --seconds 2", "cannot write opus"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(command, complaint, capsys):
    soundfile.write("noise.wav", np.random.default_rng(0).normal(0, 0.1, 20_000), 8000)
    Path("broken.sigmf-meta").write_text("{")
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert not list(Path().glob("out*"))
