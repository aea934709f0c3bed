"""PyTorch networks to ONNX and back. Weights are stored once, in half precision, under their own names."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

_HALF = ".half"
_TOLERANCE = 1e-3  # of the outputs' size


def export(
    network: nn.Module,
    examples: Sequence[Sequence[Tensor]],
    dynamic_shapes: Sequence[Any],
    outputs: Sequence[str],
) -> bytes:
    """Trace the first example, and check the graph against PyTorch on all. Rounds the weights in place."""
    network.cpu().half().float().eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(examples[0]),
            dynamic_shapes=tuple(dynamic_shapes),
            output_names=outputs,
            opset_version=23,
            optimize=False,
            verbose=False,
        )
    if program is None:
        raise RuntimeError("PyTorch exported no graph")
    graph = _halve(program.model_proto, dict(network.named_parameters())).SerializeToString()
    _check(graph, network, examples)
    return graph


def weights_in(graph: bytes) -> dict[str, Tensor]:
    """The weights in a graph that `export` made."""
    return {
        tensor.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(graph).graph.initializer
        if tensor.name.endswith(_HALF)
    }


def load_weights(network: nn.Module, graph: bytes) -> None:
    stored = weights_in(graph)
    names = [name for name, _ in network.named_parameters()]
    if missing := [name for name in names if name not in stored]:
        raise ValueError(f"the model is of another design: it has no weights named {missing[0]}")
    network.load_state_dict({name: stored[name] for name in names})


def _halve(model: onnx.ModelProto, parameters: Mapping[str, Tensor]) -> onnx.ModelProto:
    """Store each weight as float16 behind a Cast, which ONNX Runtime folds away when it loads."""
    graph = model.graph
    for tensor in graph.initializer:
        if (name := tensor.name) in parameters:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + _HALF)
            )
            graph.node.insert(0, helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT))
    for part in (graph, *graph.node, *graph.input, *graph.output):
        part.ClearField("metadata_props")  # stack traces, with paths of the exporting machine
    graph.ClearField("value_info")
    return model


def _check(graph: bytes, network: nn.Module, examples: Sequence[Sequence[Tensor]]) -> None:
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    for example in examples:
        with torch.no_grad():
            expected = network(*example)
        found = session.run(
            None,
            {port.name: value.numpy() for port, value in zip(session.get_inputs(), example, strict=True)},
        )
        for want, got in zip([expected] if isinstance(expected, Tensor) else expected, found, strict=True):
            if want.shape != got.shape or not abs(want.numpy() - got).max() <= _TOLERANCE * (
                1 + want.abs().max()
            ):
                shapes = [tuple(value.shape) for value in example]
                raise RuntimeError(f"ONNX Runtime and PyTorch disagree on inputs of shapes {shapes}")
