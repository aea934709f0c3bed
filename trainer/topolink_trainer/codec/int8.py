"""8-bit copies of the default codec's networks, which take about 60% of the time on a CPU."""

import gzip
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from topolink import link
from topolink.codecs.default.codec import DefaultCodec
from topolink.components import Components
from topolink.models import INT8, Model
from topolink.models.runtime import Graph
from topolink.settings import Settings, Weather
from topolink.sources.images import Picture
from topolink_trainer.data import Pictures

type Inputs = Sequence[np.ndarray]

_WORTH_IT = ("predictor", "decoder")  # the encoder spends its time in the stem
_TRANSFERS, _SIDE = 24, 160


def quantise_networks(graphs: Mapping[str, bytes], model: Model, pictures: Pictures) -> dict[str, bytes]:
    """Copies of the graphs, for the ranges that their activations have in transfers with this model."""
    codec, rng = DefaultCodec(model), np.random.default_rng(0)
    met: dict[str, list[Inputs]] = {name: [] for name in _WORTH_IT if f"{name}.onnx" in graphs}

    def record(name: str, graph: Graph, *inputs: np.ndarray) -> list[np.ndarray]:
        met[name].append([each.copy() for each in inputs])
        return graph(*inputs)

    for name in met:
        setattr(codec, f"{name}_network", partial(record, name, Graph(graphs[f"{name}.onnx"], name)))
    for seed in range(_TRANSFERS):
        snr_db = rng.uniform(0, 20)
        settings = Settings(ratio=2 ** rng.uniform(-5.5, -2), codec=codec, expected_snr_db=snr_db)
        picture = Picture(pictures.picture(rng, _SIDE, _SIDE))
        link.transfer(picture, Components.of(settings, model.or_usual), Weather(snr_db, seed=seed))
    return {name + INT8: _quantised(graphs[f"{name}.onnx"], inputs) for name, inputs in met.items() if inputs}


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, names: Sequence[str], examples: Iterable[Inputs]) -> None:
        self._feeds = (dict(zip(names, inputs, strict=True)) for inputs in examples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _quantised(graph: bytes, examples: Iterable[Inputs]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        folded, result = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        quantization.quant_pre_process(onnx.load_from_string(graph), folded, skip_symbolic_shape=True)
        source = onnx.load(folded).graph
        quantization.quantize_static(
            folded,
            result,
            _Examples([port.name for port in source.input], examples),
            op_types_to_quantize=["Conv", "MatMul", "Relu", "Add"],
            nodes_to_quantize=_bounded_nodes(source),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # sums of 7-bit weights cannot saturate, so all CPUs agree
            extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
        )
        model = onnx.load(result)
    model.graph.ClearField("value_info")
    return gzip.compress(model.SerializeToString(), mtime=0)


def _bounded_nodes(graph: onnx.GraphProto) -> list[str]:
    """The layers with weights, and their sums; but not the stem, whose inputs have no bound."""
    nodes, weights = list(graph.node), {tensor.name for tensor in graph.initializer}
    after_stem = nodes[[node.op_type for node in nodes].index("RMSNormalization") :]
    convolved = {node.output[0] for node in after_stem if node.op_type == "Conv"}
    return [
        node.name
        for node in nodes
        if convolved.intersection([*node.input, *node.output])
        or (node.op_type == "MatMul" and node.input[1] in weights)
    ]
