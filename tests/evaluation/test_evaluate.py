import csv
from pathlib import Path

import numpy as np
import pytest

import topolink
from topolink import models
from topolink.samples import sample
from topolink.sources import images
from topolink_cli.main import main
from topolink_evaluation.link import pictures, plots, published, similarity, tables
from topolink_evaluation.link.trial import Trial

NAMES = ("=1+1.png", "b.png")
SWEEP = "evaluate photos --snr-db 4,10 --ratio 1/12 --codec default"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for seed, name in enumerate(NAMES):
        images.save(sample("shapes", 48, 64, seed), tmp_path / "photos" / name)
    return tmp_path


@pytest.fixture
def table(folder):
    return lambda name: list(csv.DictReader((folder / f"results/{name}.csv").read_text().splitlines()))


@pytest.fixture
def trials_run(monkeypatch):
    seen, run = [], Trial.run
    monkeypatch.setattr(Trial, "run", lambda trial: seen.append(trial) or run(trial))
    return seen


def test_each_row_can_be_sent_again_and_the_summary_is_their_mean(folder, table):
    assert main(SWEEP.split()) == 0
    rows = table("sweep-transfers")
    assert [row["image"] for row in rows] == ["./=1+1.png", "b.png"] * 2
    for row in rows:
        options = {"snr_db": float(row["true_snr_db"]), "ratio": "1/12", "seed": int(row["seed"])}
        again = topolink.send(folder / "photos" / row["image"], **options)
        assert float(row["psnr_db"]) == pytest.approx(again.psnr_db, abs=1e-4)
        assert float(row["feature_distance"]) == again.feature_distance
        assert int(row["channel_uses"]) == again.channel_uses
    means = np.array([float(row["psnr_db"]) for row in rows]).reshape(2, 2).mean(1)
    assert [float(row["psnr_db"]) for row in table("sweep")] == pytest.approx(means)
    assert images.load(folder / "results/sweep-psnr-by-snr.png").std() > 10


def test_an_interrupted_sweep_does_only_what_is_left(folder, table, trials_run):
    main(SWEEP.split())
    whole, journal = table("sweep-transfers"), folder / "results/journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    for _ in range(2):
        assert main(SWEEP.split()) == 0
    assert len(trials_run) == 4 + 1
    assert [row["psnr_db"] for row in table("sweep-transfers")] == [row["psnr_db"] for row in whole]


def test_a_journal_of_release_0_3_opens_whole_and_its_transfers_are_sent_again(folder, table, trials_run):
    written = (Path(__file__).parent / "journal-0.3.0.jsonl").read_bytes()
    (journal := folder / "results/journal.jsonl").parent.mkdir()
    journal.write_bytes(written)
    assert main(SWEEP.split()) == 0
    assert journal.read_bytes().startswith(written)
    assert len(trials_run) == sum(bool(row["feature_distance"]) for row in table("sweep-transfers")) == 4


def test_a_changed_image_is_sent_again(folder, trials_run):
    main(SWEEP.split())
    images.save(sample("text", 48, 64), folder / "photos/b.png")
    main(SWEEP.split())
    assert [trial.picture.name for trial in trials_run[4:]] == ["b.png"] * 2


def test_processes_give_the_same_results(folder, table):
    main(SWEEP.split())
    alone = [float(row["psnr_db"]) for row in table("sweep-transfers")]
    (folder / "results/journal.jsonl").unlink()
    assert main([*SWEEP.split(), "--jobs", "2"]) == 0
    assert [float(row["psnr_db"]) for row in table("sweep-transfers")] == pytest.approx(alone, abs=0.01)


def test_refusals_and_failures_stay_in_the_mean(table):
    main(["evaluate", "photos", "--ratio", "1/2000,1/4", "--snr-db", "-9", "--expected-snr-db", "20"])
    assert {(row["transfers"], row["acked"], float(row["psnr_db"]) < 20) for row in table("sweep")[::2]} == {
        ("2", "0", True)
    }
    assert "too small" in table("sweep-transfers")[0]["refusal"]


def test_the_ablation_shows_what_the_networks_add(table):
    assert main(["evaluate", "photos", "--study", "ablation"]) == 0
    psnr_db = {(row["codec"], row["without"]): float(row["psnr_db"]) for row in table("ablation")}
    predicted = "predictor.onnx" in models.load().file_names
    assert (("default", "predictor") in psnr_db) == predicted
    assert len(set(psnr_db.values())) == 8 + predicted
    assert psnr_db["analog", ""] > psnr_db["analog", "both"]


def test_the_detector_study_sets_every_detector_and_scheme_against_the_oracle(folder, table):
    assert main(["evaluate", "photos", "--study", "detectors", "--target-psnr", "30", "--seeds", "2"]) == 0
    summary = table("detectors")
    assert len(summary) == 2 * 8
    assert {row["keep_features"] for row in summary} == {"off"}
    for oracle in (row for row in summary if row["detector"] == "oracle"):
        assert [oracle[name] for name in ("false_acks", "needless_naks", "uses_over_oracle")] == [
            "0",
            "0",
            "1",
        ]
    true_snrs = {(row["channel"], float(row["true_snr_db"])) for row in table("detectors-transfers")}
    assert {snr_db for channel, snr_db in true_snrs if channel == "rayleigh"} == {10}
    assert {10} < {10} | {snr_db for _, snr_db in true_snrs} <= {4, 7, 10, 13, 16}
    assert (folder / "results/detectors.png").exists()


def test_false_acks_are_counted_among_acks():
    common = {"target_psnr": 30, "detector": "snr", "harq": "arq", "mse": 1, "verdicts": 1}
    common |= {"image": "a", "rounds_used": 1, "needless_naks": 0, "judging_seconds": 0}
    rows = [common | {"psnr_db": db, "acked": acked} for db, acked in ((29.5, True), (31, True), (20, False))]
    (summary,) = tables.summarise(rows, ["detector", "harq"])
    assert (summary["false_acks"], summary["worst_miss_db"]) == (0.5, 0.5)


@pytest.mark.parametrize(("side", "setting"), [(1, "4 scales"), (32, "4 scales"), (161, "5 scales")])
def test_ms_ssim_names_its_setting(side, setting):
    image = sample("shapes", 161, 161)[:side, :side]
    (value, halved), label = similarity.measure(np.stack([image, image]), np.stack([image, image // 2]))
    assert value == pytest.approx(1)
    assert label.startswith(setting)
    assert halved < 0.99
    assert similarity.measure(image[None], image[None] // 2)[0] == pytest.approx([halved], abs=1e-5)


def test_published_curves_are_drawn_for_kodak_alone(shared):
    kodak = pictures.survey(shared / "data/kodak")
    assert not published.curves(pictures.fingerprint(kodak[1:]))
    anchors = list(csv.DictReader((shared / "anchors.csv").read_text().splitlines()))
    known = {(row["channel"], float(row["snr_db"]), float(row["psnr_db"])) for row in anchors}
    ours = {
        (row["channel"], row["snr_db"], row["psnr_db"])
        for row in published.curves(pictures.fingerprint(kodak))
    }
    assert ours
    assert ours <= known


def test_every_published_curve_and_bound_is_drawn_and_named_as_what_it_is(shared):
    theirs = published.curves(pictures.fingerprint(pictures.survey(shared / "data/kodak")))
    ours = topolink.evaluate("photos", codec="default", snr_db=[4, 10], first=1)
    (axes,) = plots.curves(ours, ["snr_db"], theirs, "snr_db", "psnr_db").axes
    names = [line.get_label() for line in axes.lines[1:]]
    assert len(names) == len({row["system"] for row in theirs if row["channel"] == "awgn"})
    assert [name for name in names if "published" not in name] == [
        f"{name} (derived bound)"
        for name in ("HPCM-Large at capacity", "VTM at capacity", "VTM over our modem")
    ]


def test_previews_are_counted_apart_from_lost_pictures():
    options = {"codec": "default", "rounds": 1, "ratio": "1/8", "expected_snr_db": 10, "margin_db": 1}
    table = topolink.evaluate([sample(height=256, width=256)], snr_db=[10, 5, -25], **options)
    assert [(row["acked"], row["preview"], row["lost"]) for row in table] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    assert "previews" in str(table)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "not a folder"),
        ("photos --snr-db 1,x", "--snr-db takes numbers"),
        ("photos --snr-db nan", "snr_db must be"),
        ("photos --study all", "study must be"),
        ("photos --kind blurred", "kind must be"),
        ("photos --target-psnr 30", "no use for --target-psnr"),
        ("photos --keep-features 12", "no use for --keep-features"),
        ("photos --study detectors --judge topology", "no use for --judge"),
        ("photos --study features --judge eye", "judge must be"),
        ("photos --study features --keep-features 12,x", "keep_features must be"),
        ("photos --study features --detector snr", "no default limit"),
        (".", "would join the images"),
    ],
)
def test_bad_input_is_named_before_any_work(arguments, cause, folder, capsys):
    assert main(["evaluate", *arguments.split()]) != 0
    assert cause in capsys.readouterr().err
    assert not (folder / "results").exists()
