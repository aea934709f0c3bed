"""What `topolink send` writes, and what it leaves alone."""

import json
import os
import stat
import subprocess
import sys
import threading

import numpy as np
import pytest
import tifffile
from PIL import Image

import topolink
from topolink.files import write_whole
from topolink.samples import sample
from topolink.sources import images
from topolink.sources.images import quality
from topolink_cli.main import main

IMAGE = sample(height=48, width=64)
LOSE = ["--snr-db=-20", "--expected-snr-db=20", "--rounds=1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    for name in ("in.png", "d/a.jpg", "d/b.jpg"):
        images.save(IMAGE, tmp_path / name)
    return tmp_path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(
    "options",
    [f"out.{kind} --target-psnr {target} --snr-db 20" for kind in ("jpg", "avif") for target in (32, 44)]
    + [f"out.{kind} --ratio 2 --snr-db 25" for kind in ("jpg", "avif", "gif", "webp")],
)
def test_the_figure_is_that_of_the_file_and_the_target_holds_in_it(options, capsys):
    name, option, value, *rest = options.split()
    assert main(["send", "in.png", "-o", name, option, value, *rest, "--seed=0", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["acked"]
    assert report["psnr_db"] == quality.psnr_db(IMAGE, np.asarray(Image.open(name).convert("RGB")))
    assert option == "--ratio" or report["psnr_db"] >= float(value)


@pytest.mark.parametrize("name", ["out.jpg", "out.avif"])
def test_a_lossy_format_loses_no_more_than_is_reserved_for_it(name, folder):
    noise = images.Picture(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    destination = images.Destination(folder / name)
    reserved = quality.mse_of(40) - quality.mse_of(destination.target_before_loss(40))
    assert 0 < noise.mse(destination.write(noise)) < reserved


@pytest.mark.parametrize("options", ["out.gif", "out.jpg --target-psnr 50", "out.avif --target-psnr 50"])
def test_a_format_that_cannot_keep_the_target_is_refused_before_the_transfer(options, folder, capsys):
    before = contents(folder)
    assert main(["send", "in.png", "-o", *options.split()]) == 1
    printed = capsys.readouterr()
    assert (printed.out, contents(folder)) == ("", before)
    assert "loses too much" in printed.err


@pytest.mark.parametrize("arguments", ["in.png -o d/a.jpg --json", "in.png -o new.png", "d -o d/received"])
def test_a_lost_picture_fails_and_writes_nothing(arguments, folder, capsys):
    before = contents(folder)
    assert main(["send", *arguments.split(), *LOSE]) == 1
    assert "the picture was lost" in capsys.readouterr().err
    assert contents(folder) == before


def test_a_derived_name_replaces_only_an_unchanged_result(folder, capsys):
    images.save(IMAGE[::-1], folder / "d/a.png")
    own = (folder / "d/a.png").read_bytes()
    for _ in range(2):
        assert main(["send", "d/a.jpg", "d/b.jpg", "-o", "d"]) == 1
        assert capsys.readouterr().err.splitlines()[1:] == ["topolink: 1 of 2 files were not sent"]
    assert (folder / "d/a.png").read_bytes() == own

    result = (folder / "d/b.png").read_bytes()
    edited = images.encode(IMAGE[::-1])  # under the result's own text chunk, as some editors keep it
    (folder / "d/b.png").write_bytes(
        result[: result.index(b"IDAT") - 4] + edited[edited.index(b"IDAT") - 4 :]
    )
    assert main(["send", "d/a.jpg", "d/b.jpg", "-o", "d"]) == 1
    assert "2 of 2" in capsys.readouterr().err


@pytest.mark.parametrize("output", ["d/received", "d"])
def test_a_folder_can_be_sent_into_itself_again_and_again(output, folder):
    tifffile.imwrite(folder / "d/c.tiff", IMAGE[..., 0] / np.float32(255))
    before = set(contents(folder))
    for seed in "012":
        assert main(["send", "d", "-o", output, "--seed", seed]) == 0
        assert set(contents(folder)) - before == {f"{output}/{name}" for name in ("a.png", "b.png", "c.tif")}
    assert np.array_equal(images.load(f"{output}/a.png"), topolink.send("d/a.jpg", seed=2).image)


def test_names_that_differ_in_case_alone_stay_apart(folder):
    images.save(IMAGE, folder / "d/C.png")
    if (folder / "d/c.png").exists():
        pytest.skip("this disk ignores case")
    images.save(IMAGE[:20], folder / "d/c.png")
    assert main(["send", "d", "-o", "out"]) == 0
    assert [len(images.load(f"out/{name}.png")) for name in "Cc"] == [48, 20]


def test_a_file_that_is_replaced_keeps_its_mode_and_its_link(folder):
    (folder / "private.png").touch(0o600)
    (folder / "link.png").symlink_to("private.png")
    assert main(["send", "in.png", "-o", "link.png"]) == 0
    assert (folder / "link.png").is_symlink()
    assert stat.S_IMODE((folder / "private.png").stat().st_mode) == 0o600
    assert images.load("private.png").shape == IMAGE.shape


def test_a_pipe_is_written_to_and_not_replaced(folder):
    os.mkfifo(pipe := folder / "pipe")
    threading.Thread(target=write_whole, args=(pipe, b"data"), daemon=True).start()
    assert pipe.read_bytes() == b"data"
    assert pipe.is_fifo()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that even root cannot write to")
@pytest.mark.parametrize(
    "arguments", ["send in.png -o /proc/out.png", "send d -o /proc", "complex send -o /proc/x"]
)
def test_a_folder_that_takes_no_file_is_refused_before_the_transfer(arguments, capsys):
    assert main(arguments.split()) == 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.startswith("topolink: cannot write /proc")


def test_what_is_dropped_is_said(folder, capsys):
    frames = [Image.new("RGBA", (16, 16), (level, 0, 0, 128)) for level in (0, 255)]
    frames[0].save("moving.png", save_all=True, append_images=frames[1:])
    assert main(["send", "moving.png"]) == 0
    first, second = capsys.readouterr().err.splitlines()
    assert "only the first" in first
    assert "transparency" in second


def test_a_picture_too_large_for_the_memory_loses_only_itself(folder, monkeypatch, capsys):
    images.save(np.zeros((2000, 2000), np.uint8), folder / "d/a-large.png")
    monkeypatch.setenv("TOPOLINK_MEMORY", "500m")
    assert main(["send", "d", "-o", "out"]) == 1
    line, _ = capsys.readouterr().err.splitlines()
    assert line.startswith("topolink: d/a-large.png: out of memory: this transfer needs about")
    assert set(contents(folder / "out")) == {"a.png", "b.png"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_an_allocation_that_fails_loses_only_its_picture(folder):
    images.save(np.zeros((6000, 6000), np.uint8), folder / "d/a-large.png")
    script = """
import psutil, resource, sys
from topolink_cli.main import main
main(["send", "in.png"])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (600 << 20), -1))
sys.exit(main(["send", "d", "-o", "out"]))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    line, _ = done.stderr.splitlines()
    assert line.startswith("topolink: d/a-large.png: out of memory")
    assert (done.returncode, set(contents(folder / "out"))) == (1, {"a.png", "b.png"})
