"""Where results go. Whatever cannot be written, or would replace a user's file, is refused first."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from topolink.files import check_writable, make_folder

if TYPE_CHECKING:
    from topolink.sources.images import Destination, Picture

_SUFFIXES = {"PNG": ".png", "TIFF": ".tif"}


def check_output(output: Path, source: Path | None) -> None:
    check_writable(output)
    if source and _identity(output) in {_identity(source)} - {None}:
        raise ValueError(f"cannot write {output}: it is the input")


class Batch:
    """Several inputs, and the names that they get in one folder.

    Files written here are signed, so that a later run knows them from the user's own: it replaces them,
    and does not send them again.
    """

    def __init__(self, sources: Sequence[Path], folder: Path | None) -> None:
        from topolink.sources import images

        self._folder, self._written = folder, set[tuple[int, int] | None]()
        names = {
            path: path.relative_to(source) if source.is_dir() else Path(path.name)
            for source in sources
            for path in (images.find(source) if source.is_dir() else [source])
            if path == source or not self._is_result(path)
        }
        if not names:
            raise ValueError(
                f"{folder} holds only pictures that were received: choose another -o to send them"
            )
        self.inputs = list(names)
        self._identities = {_identity(path) for path in names} - {None}
        if folder:
            if folder.exists() and not folder.is_dir():
                raise NotADirectoryError(f"cannot write several pictures to {folder}: it is not a folder")
            self._stems = {path: folder / stem for path, stem in _stems(names).items()}
            for stem in self._stems.values():
                self._spare_inputs(Path(f"{stem}.png"))
            make_folder(folder)

    def destination(self, source: Path, picture: "Picture") -> "Destination | None":
        from topolink.sources import images

        if not self._folder:
            return None
        place = Path(f"{self._stems[source]}{_SUFFIXES[images.own_format(picture)]}")
        self._spare_inputs(place)
        if place.exists() and _identity(place) in self._written:  # on a disk that ignores case
            raise FileExistsError(f"cannot write {place}: another picture has just been saved there")
        if place.exists(follow_symlinks=False) and not images.is_signed(place):
            raise FileExistsError(
                f"cannot write {place}: it is not an earlier result; move it, or choose another -o"
            )
        make_folder(place.parent)
        return images.Destination(place, signed=True)

    def note_written(self, destination: "Destination") -> None:
        self._written.add(_identity(destination.path))

    def _is_result(self, path: Path) -> bool:
        from topolink.sources import images

        inside = self._folder is not None and path.parent.resolve().is_relative_to(self._folder.resolve())
        return inside and images.is_signed(path)

    def _spare_inputs(self, place: Path) -> None:
        if _identity(place) in self._identities:
            raise ValueError(f"cannot write {place}: it is an input")


def _stems(names: dict[Path, Path]) -> dict[Path, Path]:
    """Each input's relative name without its suffix. Names that differ only in suffix keep it."""
    suffixes, owners = defaultdict(set), defaultdict(list)
    for name in names.values():
        suffixes[str(name.with_suffix("")).casefold()].add(name.suffix)
    for path, name in names.items():
        bare = name.with_suffix("")
        owners[name if len(suffixes[str(bare).casefold()]) > 1 else bare].append(path)
    for stem, paths in owners.items():
        if len(paths) > 1:
            raise ValueError(
                f"{len(paths)} inputs would be saved as {stem}.png: send their common folder instead"
            )
    return {path: stem for stem, (path,) in owners.items()}


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None
