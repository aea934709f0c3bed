"""CIFAR-10 in its official forms: the Python or the binary version, as an archive or unpacked."""

import io
import pickle
import re
import tarfile
from pathlib import Path
from typing import Any

import numpy as np

_NAMES = {"train": re.compile(r"data_batch_\d(\.bin)?"), "test": re.compile(r"test_batch(\.bin)?")}
_RECORD = 3073  # bytes of the binary version: a label, then three planes


class _Array:
    """Stands in for the numpy objects in a batch, so that reading one runs no code of its choice."""

    def __init__(self, *_: object) -> None:
        self.data = b""

    def __setstate__(self, state: tuple) -> None:
        self.data = state[-1]


class _Batch(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Array


def read(source: Path, split: str) -> np.ndarray | None:
    """(n, 32, 32, 3) uint8 of the split "train" or "test"; None if `source` is no CIFAR-10."""
    try:
        files = _files(source, _NAMES[split])
        planes = [_planes(name, files[name]) for name in sorted(files)]
    except (pickle.UnpicklingError, tarfile.TarError, EOFError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{source} is not a whole CIFAR-10: {error}") from None
    return np.concatenate(planes).transpose(0, 2, 3, 1).copy() if planes else None


def _files(source: Path, names: re.Pattern[str]) -> dict[str, bytes]:
    if source.is_dir():
        return {
            path.name: path.read_bytes() for path in source.rglob("*_batch*") if names.fullmatch(path.name)
        }
    if not source.name.endswith((".tar.gz", ".tgz", ".tar")):
        return {}
    with tarfile.open(source) as archive:
        wanted = (member for member in archive if names.fullmatch(Path(member.name).name))
        return {member.name: file.read() for member in wanted if (file := archive.extractfile(member))}


def _planes(name: str, data: bytes) -> np.ndarray:
    if name.endswith(".bin"):
        return np.frombuffer(data, np.uint8).reshape(-1, _RECORD)[:, 1:].reshape(-1, 3, 32, 32)
    pixels = _Batch(io.BytesIO(data), encoding="bytes").load()[b"data"].data
    return np.frombuffer(pixels, np.uint8).reshape(-1, 3, 32, 32)
