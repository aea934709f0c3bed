"""A model is a folder: a manifest with a hash for each file, ONNX graphs and tables."""

import gzip
import hashlib
import json
import os
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load as load_tables

from topolink.files import make_folder, write_whole

from .runtime import Graph

FORMAT = 3
MANIFEST = "manifest.json"
INT8 = ".int8.onnx.gz"  # ends the name of a graph's quantised copy, which runs in its place
SHIPPED = Path(__file__).parent / "default"
_KINDS = {"paper": "codec.json", "complex": "repair.onnx"}  # and the file that marks each


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, _read_manifest(folder)
        self.name = f"{self._manifest['name']}@{self._manifest['hash'][:12]}"
        self._built: dict[tuple, Any] = {}
        self._lock = threading.RLock()

    @property
    def file_names(self) -> list[str]:
        return list(self._manifest["files"])

    @property
    def kind(self) -> str:
        return next((kind for kind, mark in _KINDS.items() if mark in self._manifest["files"]), "default")

    def or_usual(self, kind: str) -> "Model":
        """This model if it is of that kind, else the one that `load` finds without a folder."""
        return self if self.kind == kind else load(None, kind)

    def read(self, name: str) -> bytes:
        if name not in self._manifest["files"]:
            raise ValueError(f"the model in {self.folder} has no {name}")
        data = (self.folder / name).read_bytes()
        if _digest(data) != self._manifest["files"][name]:
            raise ValueError(f"{self.folder / name} is damaged: it does not match the hash in {MANIFEST}")
        return data

    def tables(self, name: str) -> dict[str, np.ndarray]:
        return load_tables(self.read(f"{name}.safetensors"))

    def once[T](self, build: Callable[..., T], *arguments: str) -> T:
        """`build(self, *arguments)`, made on first use and then shared by all transfers."""
        with self._lock:
            if (build, *arguments) not in self._built:
                self._built[build, *arguments] = build(self, *arguments)
            return self._built[build, *arguments]

    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        return self.once(_open_graph, graph)(*inputs)


def load(folder: str | os.PathLike[str] | None = None, kind: str = "default") -> Model:
    """The model in `folder`; else that in TOPOLINK_MODEL, if it is of this kind; else the shipped one."""
    if not folder and (named := os.environ.get("TOPOLINK_MODEL")) and (model := load(named)).kind == kind:
        return model
    path = Path(folder or SHIPPED.with_name(kind)).resolve()
    return _load(path, _read_manifest(path)["hash"])


def write(folder: Path, files: Mapping[str, bytes], name: str | None = None, whole: bool = False) -> Model:
    """Add files to a model folder, or make them the `whole` of it. The manifest is written last."""
    make_folder(folder)
    before: dict[str, Any] = {"name": folder.resolve().name, "files": {}}
    if (folder / MANIFEST).exists() and not whole:
        before = _read_manifest(folder)
    for file_name, data in files.items():
        write_whole(folder / file_name, data)
    outdated = {file_name.removesuffix(".onnx") + INT8 for file_name in files}  # copies of replaced graphs
    kept = {file_name: digest for file_name, digest in before["files"].items() if file_name not in outdated}
    hashes = dict(sorted((kept | {file_name: _digest(data) for file_name, data in files.items()}).items()))
    manifest = {
        "format": FORMAT,
        "name": name or before["name"],
        "hash": _digest(json.dumps(hashes).encode()),
        "files": hashes,
    }
    write_whole(folder / MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")
    return load(folder)


def check_kind(folder: Path, kind: str) -> None:
    """Refuse, before the work, a folder that takes no files or holds a model of another kind."""
    make_folder(folder)
    if (folder / MANIFEST).exists() and load(folder).kind != kind:
        raise ValueError(f"cannot write to {folder}: it holds a model of another kind")


@lru_cache(maxsize=4)
def _load(folder: Path, _hash: str) -> Model:
    return Model(folder)


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, _ = manifest["format"], (manifest["name"], manifest["hash"], manifest["files"])
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(f"{folder} is not a model folder: it has no {MANIFEST}") from None
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{folder / MANIFEST} is not a topolink manifest") from None
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"the model in {folder} has format {version}; this release reads up to {FORMAT}")
    return manifest


def _open_graph(model: Model, graph: str) -> Graph:
    data = model.read(f"{graph}.onnx")
    if graph + INT8 in model.file_names:
        data = gzip.decompress(model.read(graph + INT8))
    return Graph(data, f"{graph} of {model.name}")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
