"""Where received pictures are saved. Nothing that a sender says goes into a file's name."""

import json
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from topolink.files import check_writable, make_folder, write_whole
from topolink.sources import images


class Album:
    """A folder, where each picture is named by its time and has its figures beside it; or a picture's file.

    Only the file that the user has named is ever replaced, and only once. Further pictures get a number.
    """

    def __init__(self, place: Path) -> None:
        self._place, self._is_folder, self._may_replace = place, place.is_dir() or not place.suffix, True
        if self._is_folder:
            make_folder(place)
        else:
            _ = images.Destination(place).format
            check_writable(place)

    def save(self, picture: images.Picture, time: datetime, figures: dict[str, Any]) -> Path:
        wanted = self._place / f"{time:%Y%m%dT%H%M%SZ}.png" if self._is_folder else self._place
        if picture.scale and images.Destination(wanted).format not in (images.own_format(picture), "TIFF"):
            wanted = wanted.with_suffix(".tif")
        path = wanted if self._may_replace and wanted == self._place else self._claimed(wanted)
        self._may_replace = False
        images.save(picture, path)
        if self._is_folder:
            write_whole(path.with_suffix(".json"), json.dumps(figures, indent=2).encode() + b"\n")
        return path

    def _claimed(self, wanted: Path) -> Path:
        """An empty file of this name, or with a number, which no one else has made."""
        for number in count(1):
            path = wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted
            with suppress(FileExistsError):
                if not (self._is_folder and path.with_suffix(".json").exists(follow_symlinks=False)):
                    path.touch(exist_ok=False)
                    break
        return path
