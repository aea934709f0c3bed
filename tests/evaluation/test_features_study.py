"""The study of the promise that an ACK keeps small things."""

import csv

import numpy as np
import pytest

import topolink
from topolink import samples
from topolink.sources import images
from topolink_cli.main import main
from topolink_evaluation.link import pictures, psnr_oracle, tables
from topolink_evaluation.link.largest_error import LargestErrorJudge

STARS = samples.stars(np.random.default_rng(1), 128, 192)


def test_each_judge_is_set_against_off_and_the_psnr_oracle(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    images.save(STARS, tmp_path / "in/stars.png")
    options = "--study features --keep-features 12 --judge topology,largest-error,psnr-oracle"
    assert main(["evaluate", str(tmp_path / "in"), "-o", str(tmp_path), *options.split()]) == 0
    rows, summary = (
        list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        for name in ("features-transfers.csv", "features.csv")
    )
    assert [row["feature_limit"] for row in rows] == ["", "12", "12", "12"]
    uses, distances = ([float(row[name]) for row in rows] for name in ("channel_uses", "feature_distance"))
    assert len(set(uses)) == 4
    assert distances[0] > 1.25 * 12 >= max(distances[1:])

    seed, target_db = int(rows[0]["seed"]), float(rows[3]["oracle_target_psnr"])
    assert topolink.send(STARS, keep_features=12, seed=seed).channel_uses == uses[1]
    found, below = (
        topolink.send(STARS, detector="oracle", target_psnr=each, seed=seed)
        for each in (target_db, target_db - 0.25)
    )
    assert found.channel_uses == uses[3]
    assert found.feature_distance <= 12 < below.feature_distance

    assert float(summary[1]["uses_over_off"]) == pytest.approx(uses[1] / uses[0])
    assert float(summary[1]["uses_over_psnr_oracle"]) == pytest.approx(uses[1] / uses[3])
    assert "worst / limit" in capsys.readouterr().out
    assert images.load(tmp_path / "features.png").std() > 10


def test_the_default_limit_follows_the_target_and_is_pooled_over_targets():
    table = topolink.evaluate([STARS], study="features", target_psnr=[28, 32])
    assert [row.get("feature_limit") for row in table.transfers] == [None, None, 51, 32]
    assert [line.split()[0] for line in str(table).splitlines()[2:]] == ["off", "default"]


def test_kept_promises_are_counted_among_acks():
    common = {"image": "a", "target_psnr": 30, "psnr_db": 31, "mse": 1, "rounds_used": 1, "verdicts": 1}
    common |= {"needless_naks": 0, "judging_seconds": 0, "feature_limit": 10}
    outcomes = ((10, True), (12, True), (90, False))
    summary = tables.means([common | {"feature_distance": far, "acked": acked} for far, acked in outcomes])
    assert (summary["kept_promises"], summary["worst_over_limit"]) == (0.5, 1.2)


@pytest.mark.parametrize(
    ("distance_at", "lowest_db", "most_transfers"),
    [
        (lambda db: 12 * 10 ** ((41.1 - db) * 6 / 6.5 / 20), 41.25, 3),
        (lambda db: 100 if db < 45 else 0, 45, 9),
        (lambda db: 12, 32, 1),
        (lambda db: 40, 60, 9),
    ],
)
def test_the_search_finds_the_lowest_target_in_few_transfers(distance_at, lowest_db, most_transfers):
    tried = []
    found_db = psnr_oracle.lowest_target_db(lambda db: tried.append(db) or distance_at(db), 12, 32, 60)
    assert found_db == lowest_db
    assert found_db in tried
    assert len(tried) <= most_transfers


def test_the_largest_error_judge_names_the_tile_whose_worst_pixel_is_off():
    flat = np.full((40, 70, 3), 100, np.uint8)
    original = flat.copy()
    original[37, 66, 1] = 255
    judge = LargestErrorJudge(12, original)
    assert [judge.failing_tiles(b"", picture) for picture in (original, flat)] == [(), (5,)]


@pytest.mark.parametrize("kind", ["sparse-text", "line-art", "stars", "specks"])
def test_a_generated_picture_is_seeded_by_the_one_it_stands_for(kind):
    first, again, other = (each.load(kind).rgb for each in pictures.survey([STARS, STARS, STARS // 2]))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
