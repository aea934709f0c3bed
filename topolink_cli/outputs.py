"""Where results go. Whatever cannot be written, or would replace an input, is refused before any work."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path


def check_output(output: Path, source: Path | None) -> None:
    if not output.parent.is_dir():
        raise FileNotFoundError(f"cannot write {output}: the folder {output.parent} does not exist")
    _spare_inputs([output], [source] if source else [])


def places_in(folder: Path, names: dict[Path, Path]) -> dict[Path, Path]:
    """For each input, its relative name as a PNG in `folder`. Names that differ only in suffix keep it."""
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    places = {
        source: folder
        / f"{name if stems[str(name.with_suffix('')).casefold()] > 1 else name.with_suffix('')}.png"
        for source, name in names.items()
    }
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"cannot write several pictures to {folder}: it is not a folder")
    for spelling, count in Counter(str(place).casefold() for place in places.values()).items():
        if count > 1:
            raise ValueError(f"{count} inputs would be saved as {spelling}: send their common folder instead")
    _spare_inputs(list(places.values()), list(names))
    return places


def _spare_inputs(outputs: Sequence[Path], sources: Sequence[Path]) -> None:
    inputs = _identities(sources)
    for identity, output in _identities(outputs).items():
        if identity in inputs:
            raise ValueError(f"cannot write {output}: it is {'the' if len(sources) == 1 else 'an'} input")


def _identities(paths: Sequence[Path]) -> dict[tuple[int, int], Path]:
    return {(path.stat().st_dev, path.stat().st_ino): path for path in paths if path.exists()}
