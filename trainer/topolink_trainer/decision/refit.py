"""Refitting everything in a model that depends on its codec."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import rich
import torch
from safetensors.numpy import save
from torch import Tensor

from topolink import link, models, tda
from topolink.codecs.default.codec import GAINS_FILE, AnalogCodec, DefaultCodec
from topolink.components import Components
from topolink.detectors import thresholds, topology
from topolink.detectors.evidence import TDA_FEATURES
from topolink.detectors.learned import NETWORKS, TABLES, THRESHOLDS
from topolink.progress import track
from topolink.settings import Settings, Weather
from topolink.sources.images import Picture
from topolink_trainer import onnx_files
from topolink_trainer.data import Pictures
from topolink_trainer.networks.judge import Judge

from .trials import TARGET, TRUTH, trial

Rows = Sequence[dict[str, float]]

_COVERAGE = 0.98  # of held-out pictures lie above the lower end of their interval
_FAR_DB = 8  # beyond this distance from the target, only the side matters
_TDA_STEP = 0.25  # of a feature's deviation among pictures


def refit(
    model: models.Model, pictures: Pictures, held_out: Pictures, transfers: int, seed: int
) -> models.Model:
    """Learn from `transfers` transfers of `pictures`; calibrate on a quarter as many of `held_out`."""
    rng = np.random.default_rng(seed)
    tables = _choose_features(pictures, rng)
    count, refiners = 2 + transfers // 100, ("encoder", "decoder")
    gains = {
        "hybrid": _gain_db(model, DefaultCodec, refiners, pictures, count),
        "analog": _gain_db(model, AnalogCodec, refiners, pictures, count),
    }
    whole_db = _gain_db(model, DefaultCodec, (*refiners, "predictor"), pictures, count)
    gains["predictor"] = round(whole_db - gains["hybrid"], 2)
    model = models.write(
        model.folder, {f"{TABLES}.safetensors": save(tables), GAINS_FILE: json.dumps(gains).encode()}
    )
    learning, calibration = (
        [row for _ in track(range(count), purpose, count) for row in trial(model, source, tables, rng)]
        for source, count, purpose in (
            (pictures, transfers, "Transfers to learn from"),
            (held_out, transfers // 4, "And to calibrate on"),
        )
    )
    return models.write(model.folder, fit_judges(learning, calibration, seed))


def fit_judges(learning: Rows, calibration: Rows, seed: int) -> dict[str, bytes]:
    scores = {
        each.stored_as: np.array([each.measure(row, row[TARGET]) for row in calibration])
        for each in THRESHOLDS
    }
    scores[thresholds.PSNR] = np.array([row[TRUTH] + row[TARGET] for row in calibration])
    files = {f"{thresholds.TABLES}.safetensors": save(thresholds.fit(scores))}
    for name, inputs in ((each.stored_as, each.inputs()) for each in NETWORKS):
        torch.manual_seed(seed)
        judge = _train(inputs, learning)
        evidence, truth = _columns(inputs, calibration)
        with torch.no_grad():
            guess, deviation = judge(evidence)
            near = guess.abs() < _FAR_DB / 2
            near |= ~near.any()
            judge.deviations.fill_(((guess - truth) / deviation)[near].quantile(_COVERAGE).clamp(min=1))
        rich.print(f"Detector {name}: median error {(guess - truth)[near].abs().median():.2f} dB")
        examples, shapes = [[evidence[:2]], [evidence]], [{0: torch.export.Dim("count")}]
        files[f"decision-{name}.onnx"] = onnx_files.export(judge, examples, shapes, ["over_db", "reach_db"])
    return files


def _choose_features(pictures: Pictures, rng: np.random.Generator) -> dict[str, np.ndarray]:
    table = np.array([topology.signature(pictures.picture(rng, 192, 192)) for _ in range(400)])
    indices = tda.least_correlated(table, TDA_FEATURES)
    return {"tda_indices": indices, "tda_steps": _TDA_STEP * table[:, indices].std(0)}


def _gain_db(
    model: models.Model, codec: type[DefaultCodec], networks: Sequence[str], pictures: Pictures, count: int
) -> float:
    """What these networks add on a typical photo."""
    full, linear, rng = codec(model), codec(model), np.random.default_rng(0)
    for name in networks:
        setattr(linear, f"{name}_network", None)
    gains = []
    for seed in range(count):
        image, settings = Picture(pictures.crop(rng, 240, 240)), Settings(ratio=2 ** rng.uniform(-5, -3))
        better, worse = (
            link.transfer(
                image, Components.of(replace(settings, codec=each), model.or_usual), Weather(seed=seed)
            )[0]
            or image.blank()
            for each in (full, linear)
        )
        gains.append(image.psnr_db(better) - image.psnr_db(worse))
    return round(float(np.quantile(gains, 0.4)), 2)


def _columns(inputs: Sequence[str], rows: Rows) -> tuple[Tensor, Tensor]:
    evidence = torch.tensor([[row[name] for name in inputs] for row in rows], dtype=torch.float32)
    return evidence, torch.tensor([row[TRUTH] for row in rows], dtype=torch.float32).clamp(-_FAR_DB, _FAR_DB)


def _train(inputs: Sequence[str], rows: Rows) -> Judge:
    """Fit a logistic distribution, whose tails forgive the odd strange picture."""
    judge, (evidence, truth) = Judge(inputs), _columns(inputs, rows)
    steps = max(200, len(rows) // 3)
    optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(rows), (256,))
        guess, deviation = judge(evidence[batch])
        scaled = (guess - truth[batch]).abs() / deviation * 1.81
        loss = (scaled + 2 * torch.nn.functional.softplus(-scaled) + deviation.log()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return judge
