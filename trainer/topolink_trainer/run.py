"""A training run's folder: its recipe, its tables and its checkpoint."""

import json
import math
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import rich
import torch
from safetensors.numpy import load_file, save
from torch import nn

from topolink import models
from topolink.files import make_folder, write_whole
from topolink.radio.channel.chain import ChannelModel
from topolink.settings import DEFAULT_SNR_DB, split_options
from topolink.sources import images

from . import checkpoint, loop
from .codec.export import export_networks, import_networks
from .codec.int8 import quantise_networks
from .codec.tables import fit_tables
from .codec.train import train_networks
from .comparison import Conditions
from .data import Pictures, hold_out, load_all, load_thumbnails
from .decision.refit import refit
from .networks.presets import build_networks, inherit, networks_from

_RECIPE, _TABLES = "recipe.json", "tables.safetensors"
_TABLE_BATCHES = 900  # at most, and 15 for each minute of training


@dataclass(frozen=True)
class Recipe:
    folder: Path
    val: Path | None
    tiles: str | None
    minutes: float
    learning_rate: float
    seed: int
    channel: str | None = None
    snr_db: float | None = None
    predictor_only: bool = False
    began_from: str | None = ""  # a model folder; empty for the shipped one, and None for nothing

    def __post_init__(self) -> None:
        loop.check_positive(minutes=self.minutes, learning_rate=self.learning_rate)
        split_options(snr_db=self.snr_db)

    def load_pictures(self) -> tuple[Pictures, list[np.ndarray]]:
        """What to train on, and the images held out of it."""
        tiles = load_thumbnails(self.tiles, "train") if self.tiles else None
        if self.tiles and tiles is None:
            raise ValueError(
                f"{self.tiles} is no CIFAR-10: name its images with a glob, like '{self.tiles}/*'"
            )
        photos = load_all(images.find(self.folder))
        photos, held_out = (
            (photos, load_all(images.find(self.val))) if self.val else hold_out(photos, self.folder)
        )
        return Pictures(photos, tiles), held_out


def train_run(
    run: Path,
    recipe: Recipe,
    start: Path | None,
    scratch: bool,
    new_tables: bool,
    preset: str | None = None,
    leg_minutes: float | None = None,
) -> bool:
    """Resume the run if it has a checkpoint; else begin it from the model in `start`, or from scratch.

    Returns:
        Whether the run is finished, and not only a leg of it.
    """
    loop.check_positive(leg_minutes=(leg_minutes := recipe.minutes if leg_minutes is None else leg_minutes))
    if start and scratch:
        raise ValueError("give --from or --scratch, not both")
    if recipe.channel and ChannelModel.of(recipe.channel).adds_noise and recipe.snr_db is None:
        recipe = replace(recipe, snr_db=DEFAULT_SNR_DB)
    began_from = None if scratch else str(start.resolve()) if start else ""
    if (run / checkpoint.FILE_NAME).exists() and (run / _RECIPE).exists():
        began_from = json.loads((run / _RECIPE).read_bytes()).get("began_from", "")
    recipe = replace(recipe, began_from=began_from)
    pictures, held_out = recipe.load_pictures()
    make_folder(run)
    stored = asdict(recipe) | {
        name: str(Path(path).resolve())
        for name in ("folder", "val", "tiles")
        if (path := getattr(recipe, name))
    }
    write_whole(run / _RECIPE, json.dumps(stored, indent=2).encode())
    torch.manual_seed(recipe.seed)
    if (run / checkpoint.FILE_NAME).exists():
        rich.print("Resuming from the run's checkpoint; for a new run, choose another --out.")
        networks = networks_from(checkpoint.weights_of(run / checkpoint.FILE_NAME))
    else:
        networks = nn.ModuleDict() if scratch else import_networks(models.load(start))
        tables = _new_tables(pictures, recipe) if scratch or new_tables else models.load(start).read(_TABLES)
        if preset or scratch:
            earlier, networks = networks, build_networks(preset or "standard")
            inherit(networks, earlier)
        write_whole(run / _TABLES, tables)
    progress = train_networks(
        networks,
        load_file(run / _TABLES),
        pictures,
        held_out,
        run / checkpoint.FILE_NAME,
        minutes=recipe.minutes,
        leg_minutes=leg_minutes,
        learning_rate=recipe.learning_rate,
        seed=recipe.seed,
        channel=recipe.channel,
        snr_db=recipe.snr_db,
        predictor_only=recipe.predictor_only,
    )
    return progress.seconds >= 60 * recipe.minutes


def _new_tables(pictures: Pictures, recipe: Recipe) -> bytes:
    batches = min(_TABLE_BATCHES, math.ceil(15 * recipe.minutes))
    return save(fit_tables(pictures, batches, recipe.seed, lambda part: rich.print(f"Fitting the {part}")))


def export_run(run: Path, out: Path, transfers: int) -> models.Model:
    """Make a whole model of a run. Of the codec and of the detectors, it keeps the new or the old."""
    if not (run / checkpoint.FILE_NAME).exists():
        raise FileNotFoundError(f"{run} has no checkpoint: run topolink train first")
    models.check_kind(out, "default")
    stored = json.loads((run / _RECIPE).read_bytes())
    if "folder" not in stored:
        raise ValueError(f"{run} is not a run of the default codec: use topolink paper export")
    recipe = Recipe(**stored | {name: Path(stored[name]) for name in ("folder", "val") if stored[name]})
    pictures, held_out = recipe.load_pictures()
    networks = networks_from(checkpoint.weights_of(run / checkpoint.FILE_NAME))
    old = models.load(recipe.began_from or None)
    conditions, fresh = (
        Conditions.of(Pictures(held_out), recipe.channel, recipe.snr_db),
        recipe.began_from is None,
    )
    with tempfile.TemporaryDirectory() as scratch:
        rich.print("Exporting the networks, and checking them against PyTorch")
        graphs, tables = export_networks(networks), {_TABLES: (run / _TABLES).read_bytes()}
        model = _changed(old, graphs | tables, Path(scratch, "new"))
        trained = graphs | tables | quantise_networks(graphs, model, pictures)
        model = models.write(model.folder, trained)
        if not fresh and not conditions.codec_is_better(model, old):
            model = models.write(model.folder, _files(old), whole=True)
        model = refit(model, pictures, Pictures(held_out), transfers, recipe.seed)
        codec = {name: model.read(name) for name in trained if name in model.file_names}
        unfitted = _changed(old, codec, Path(scratch, "old"))
        if not fresh and not conditions.detectors_are_better(model, unfitted):
            model = unfitted
        return models.write(out, _files(model), whole=True)


def _changed(model: models.Model, files: dict[str, bytes], folder: Path) -> models.Model:
    models.write(folder, _files(model))
    return models.write(folder, files)


def _files(model: models.Model) -> dict[str, bytes]:
    return {name: model.read(name) for name in model.file_names}
