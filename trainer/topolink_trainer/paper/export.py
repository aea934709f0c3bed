"""A run as a model folder: ONNX graphs checked against PyTorch, and the detectors' thresholds."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn

from topolink import models
from topolink.codecs.paper.codec import SPECIFICATION, PaperCodec, Specification
from topolink.codecs.paper.tiles import THUMBNAIL
from topolink.detectors import similarity, thresholds
from topolink.sources.images import quality
from topolink_trainer import checkpoint, onnx_files

from .data import Crops
from .run import TOPOLOGY, Recipe
from .systems import FULL, Design

SNRS_DB = (1.0, 4.0, 7.0, 10.0, 13.0)  # of the paper's figures


class Unexported(models.Model):
    """A run's networks behind a model's interface, for studies that would spend their time exporting."""

    def __init__(self, folder: Path, networks: nn.ModuleDict) -> None:
        super().__init__(folder)
        self._networks = networks.eval()

    @torch.no_grad()
    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        output = self._networks[graph](*map(torch.from_numpy, inputs))
        return [each.numpy() for each in ([output] if isinstance(output, Tensor) else output)]


def export_run(run: Path, out: Path) -> models.Model:
    recipe, networks = _restore(run)
    models.check_kind(out, "paper")
    files = {f"{name}.onnx": _export(name, network, recipe.design) for name, network in networks.items()}
    files |= _description(run, recipe.design)
    with tempfile.TemporaryDirectory() as scratch:
        files |= _thresholds(models.write(Path(scratch), files), recipe)
    return models.write(out, files, "paper", whole=True)


def open_run(run: Path) -> models.Model:
    """The run as a model that PyTorch runs."""
    (recipe, networks), folder = _restore(run), run / "unexported"
    models.write(folder, _description(run, recipe.design), whole=True)
    models.write(folder, _thresholds(Unexported(folder, networks), recipe))
    return Unexported(folder, networks)


def judged(
    codec: PaperCodec, tiles: np.ndarray, snr_db: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each tile's PSNR after one transmission on AWGN, and its similarity by each measure."""
    code, header = codec.encode(tiles, codec.topology(tiles)), similarity.headers(codec, tiles)
    snr = np.broadcast_to((10 ** (snr_db / 10)).astype(np.float32)[:, None, None, None], code.shape)
    seen, features = codec.decode([(code + rng.standard_normal(code.shape, np.float32) / np.sqrt(snr), snr)])
    assert features is not None
    return {"psnr_db": np.array([quality.psnr_db(*pair) for pair in zip(tiles, seen, strict=True)])} | {
        name: measure(codec, seen, features, header) for name, measure in similarity.MEASURES.items()
    }


def _restore(run: Path) -> tuple[Recipe, nn.ModuleDict]:
    if not (run / checkpoint.FILE_NAME).exists():
        raise FileNotFoundError(f"{run} has no checkpoint: run topolink paper train first")
    recipe = Recipe.read(run)
    networks = recipe.design.build()
    checkpoint.restore(run / checkpoint.FILE_NAME, networks)
    return recipe, networks


def _description(run: Path, design: Design) -> dict[str, bytes]:
    preset = design.preset
    specification = Specification(design.system, preset.stride, preset.code_width, design.copies, preset.tile)
    return {
        SPECIFICATION: json.dumps(asdict(specification)).encode(),
        TOPOLOGY: (run / TOPOLOGY).read_bytes(),
    }


def _thresholds(model: models.Model, recipe: Recipe) -> dict[str, bytes]:
    if recipe.design.system != FULL:
        return {}
    tiles, rng = Crops.of(recipe.data, recipe.design.preset.crop).held_out, np.random.default_rng(0)
    scores = judged(PaperCodec(model), tiles, np.resize(SNRS_DB, len(tiles)), rng)
    return {f"{thresholds.TABLES}.safetensors": save(thresholds.fit(scores))}


def _export(name: str, network: nn.Module, design: Design) -> bytes:
    preset = design.preset
    count, rows, columns = (torch.export.Dim(each) for each in ("count", "rows", "columns"))
    varies, side = preset.tile[0] < preset.tile[1], preset.tile[0] // preset.stride
    grids = [(2, 10, 11), (1, 1, 1), (1, 3, 9)] if varies else [(2, side, side), (1, side, side)]
    examples = [list(_inputs(name, design, *grid)) for grid in grids]
    shapes: list[Any] = [{0: count} for _ in examples[0]]
    if varies and name != "tda-recovery":
        scale = preset.stride if name == "encoder" else 1
        shapes[name == "sim32"] |= {1: scale * rows, 2: scale * columns}
    with torch.no_grad():
        outputs = ["output"] if isinstance(network(*examples[0]), Tensor) else ["output", "features"]
    return onnx_files.export(network, examples, shapes, outputs)


def _inputs(name: str, design: Design, count: int, rows: int, columns: int) -> Iterator[Tensor]:
    stride, width = design.preset.stride, design.preset.code_width
    code, features = (rows, columns, width), (design.features,)
    shapes: dict[str, list[tuple[int, ...]]] = {
        "encoder": [(stride * rows, stride * columns, 3), features, ()],
        "decoder": [(rows, columns, design.copies * width), ()],
        "tda-recovery": [(THUMBNAIL, THUMBNAIL, 3), features],
        "sim32-header": [code],
        "sim32": [(similarity.HEADER_BITS,), code],
    }
    generator = torch.Generator().manual_seed(0)
    return (torch.rand(count, *shape, generator=generator) for shape in shapes[name])
