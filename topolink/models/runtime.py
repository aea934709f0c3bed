"""ONNX graphs on the device and the threads that the environment asks for."""

import logging
import os
import re
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np

from topolink import threads

_DEVICES = ("auto", "cpu", "cuda")
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_OUT_OF_MEMORY = re.compile("bad_alloc|Failed to allocate memory")  # the library has no class for it

logger = logging.getLogger(__name__)


class Graph:
    """An ONNX graph, called with its inputs in order."""

    def __init__(self, data: bytes | Path, name: str) -> None:
        import onnxruntime

        if isinstance(data, Path) and not data.is_file():
            raise FileNotFoundError(f"{data} does not exist")
        _share_one_arena()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # others need the cores
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.intra_op_num_threads = threads.asked_for()
        options.enable_mem_pattern = False  # sizes differ from image to image
        options.log_severity_level = 4  # its errors reach the caller as exceptions
        self._session = onnxruntime.InferenceSession(data, options, providers=providers())
        provider = self._session.get_providers()[0]
        if _device() == "cuda" and provider != _CUDA:
            raise OSError(
                "TOPOLINK_DEVICE is cuda, but ONNX Runtime has no working CUDA: "
                "it needs onnxruntime-gpu[cuda,cudnn] and an NVIDIA driver of release 580 or later"
            )
        logger.info("%s runs on %s", name, provider)

    def fixed_sides(self, axes: tuple[int, int]) -> tuple[int, int] | None:
        """The lengths of two axes of the first input, if the graph fixes them."""
        first, second = (self._session.get_inputs()[0].shape[axis] for axis in axes)
        return (first, second) if isinstance(first, int) and isinstance(second, int) else None

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        names = (port.name for port in self._session.get_inputs())
        try:
            return self._session.run(None, dict(zip(names, inputs, strict=True)))
        except Exception as error:
            if _OUT_OF_MEMORY.search(str(error)):
                raise MemoryError from error
            raise


@cache
def _share_one_arena() -> None:
    """Each graph would otherwise keep the most memory that it ever needed."""
    import onnxruntime as ort

    cpu = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(cpu, ort.OrtArenaCfg({}))


def providers() -> list[str]:
    """ONNX Runtime's providers for TOPOLINK_DEVICE, with the libraries that they need loaded."""
    import onnxruntime

    if _device() == "cpu" or _CUDA not in onnxruntime.get_available_providers():
        return [_CPU]
    with redirect_stdout(sys.stderr):  # where its complaints belong
        onnxruntime.preload_dlls()  # CUDA's wheels lie outside the loader's path
    return [_CUDA, _CPU]


def _device() -> str:
    device = os.environ.get("TOPOLINK_DEVICE") or "auto"
    if device not in _DEVICES:
        raise ValueError(f"TOPOLINK_DEVICE must be one of {', '.join(_DEVICES)}, got {device!r}")
    return device
