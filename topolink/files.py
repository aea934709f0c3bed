"""Writing a file whole or not at all."""

import errno
import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Write where `path` leads. A file that is there keeps its mode, and if possible its owner."""
    with _explained(path):
        if _is_stream(path):
            path.write_bytes(data)
            return
        real = path.resolve()
        partial = real.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                if real.exists():
                    _take_after(partial, real.stat())
                file.write(data)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Raise now what would stop `write_whole` after the work."""
    with _explained(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        if not _is_stream(path):
            _try_folder(path.resolve().parent)


def make_folder(folder: Path) -> None:
    """Create a folder for results if need be, and check that it takes files."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _try_folder(folder)


def _try_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise OSError(errno.ENOENT, f"the folder {folder} does not exist")
    tempfile.TemporaryFile(dir=folder).close()


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which takes data but must not be replaced."""
    return path.exists() and not path.is_file()


def _take_after(path: Path, old: os.stat_result) -> None:
    with suppress(PermissionError, AttributeError):  # only root may give a file away; Windows has no owners
        os.chown(path, old.st_uid, old.st_gid)
    path.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
