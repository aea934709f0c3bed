"""`topolink.evaluate`, and what a paper needs of it."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import topolink
from topolink import models
from topolink.samples import sample
from topolink.sources import images
from topolink_evaluation.link import perceptual

PICTURES = [sample("shapes", 48, 64, seed) for seed in range(3)]


def test_several_codecs_and_models_make_one_table_for_pandas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = models.write(shutil.copytree(models.SHIPPED, tmp_path / "other"), {}, "a_b")
    table = topolink.evaluate(
        PICTURES, codec=["default", "webp"], model=[models.SHIPPED, "other"], ratio="1/4", seeds=2
    )
    frame, transfers = pd.DataFrame(table), pd.DataFrame(table.transfers)
    assert frame["model"].tolist() == [models.load().name, other.name, ""]
    by_image = transfers[transfers.codec == "webp"].groupby("image").psnr_db.mean()
    low, high = stats.ttest_1samp(by_image, 0).confidence_interval()
    assert (frame.psnr_db[2], frame.psnr_db_ci[2]) == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert rf"webp & - & yes & {frame.psnr_db[2]:.2f} $\pm$ {frame.psnr_db_ci[2]:.2f} &" in table.to_latex()
    assert r"a\_b@" in table.to_latex()
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_files_hold_the_reconstructions_and_the_plots_name_an_own_codec(tmp_path):
    mine = topolink.TrainedCodec(lambda pixels: pixels - 0.5, lambda code: code + 0.5, name="uncoded")
    options = {"snr_db": [5, 15], "out": tmp_path, "save_pictures": True, "plot_formats": ["pdf", "svg"]}
    table = topolink.evaluate(PICTURES[:1], codec=[mine, "default"], **options)
    assert {row["ratio"] for row in table} == {0.5}
    assert "uncoded, no feedback" in (tmp_path / "sweep-psnr-by-snr.svg").read_text()
    assert (tmp_path / "sweep-psnr-by-snr.pdf").read_bytes().startswith(b"%PDF")
    row = table.transfers[-1]
    again = topolink.send(PICTURES[0], snr_db=15, ratio=0.5, seed=row["seed"], keep_rounds=True)
    assert np.array_equal(images.load(tmp_path / row["picture"]), again.image)
    power = abs(np.concatenate([each.sent for each in again.history])) ** 2
    assert row["papr_db"] == pytest.approx(10 * np.log10(power.max() / power.mean()), abs=0.01)


def test_an_own_part_is_never_answered_from_the_journal(tmp_path):
    def noisy(deviation):
        return lambda symbols, rng: symbols + deviation * rng.standard_normal(len(symbols))

    first, second = (
        topolink.evaluate(PICTURES[:1], channel=noisy(each), codec="default", ratio=1, out=tmp_path)
        for each in (0.1, 0.3)
    )
    assert first[0]["psnr_db"] > second[0]["psnr_db"] + 2
    with pytest.raises(ValueError, match="two of the channels are called <lambda>"):
        topolink.evaluate(PICTURES, channel=[noisy(0.1), noisy(0.3)])


def test_lpips_is_zero_for_a_copy_and_rises_as_the_channel_worsens():
    assert perceptual.measure(PICTURES[0], PICTURES[0]) == 0
    assert perceptual.measure(PICTURES[0][:1, :1], PICTURES[1][:1, :1]) > 0
    worse, better = topolink.evaluate(PICTURES[:1], codec="default", snr_db=[0, 20], ratio="1/6", lpips=True)
    assert 1 > worse["lpips"] > 2 * better["lpips"] > 0


@pytest.mark.parametrize("snr_db", [1, 10])
def test_a_one_shot_baseline_hardly_ever_loses_a_picture(snr_db):
    picture = sample("text", 64, 64) // 2 + sample(height=64, width=64) // 2
    (row,) = topolink.evaluate([picture], codec="jpeg2000", rounds=1, ratio="1/4", snr_db=snr_db, seeds=60)
    assert row["lost"] < 0.02


@pytest.mark.parametrize("codec", ["digital", "jpeg", "jpeg2000", "webp"])
def test_a_one_shot_baseline_is_close_to_its_figure_with_feedback(codec):
    picture = sample("shapes", 128, 192) // 2 + sample(height=128, width=192) // 2
    once, mended = topolink.evaluate([picture], codec=codec, rounds=[1, 12], ratio="1/8", seeds=2)
    assert (once["feedback"], once["lost"]) == (False, 0)
    assert once["psnr_db"] > mended["psnr_db"] - 0.5 > 30
