"""The results of finished trials, a line of JSON each, from which an interrupted study resumes."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

from topolink import models

from .arm import Row
from .trial import Trial

FORMAT = 1


class Journal:
    def __init__(self, path: Path) -> None:
        self._path, self._release = path, version("topolink")
        self._rows: dict[str, Row] = {}
        with path.open("a+b") as file:
            file.seek(0)
            whole = file.read().rpartition(b"\n")
            for number, line in enumerate(whole[0].splitlines(), 1):
                self._read(line, number)
            file.truncate(len(whole[0] + whole[1]))  # a study that was killed may have left half a line

    def get(self, trial: Trial) -> Row | None:
        """None for a user's own part, whose code may have changed, and if a picture that was kept is gone."""
        row = None if trial.arm.own_parts else self._rows.get(self._key(trial))
        kept = row and row.get("picture")
        return None if kept and not (self._path.parent / kept).exists() else row

    def add(self, trial: Trial, row: Row) -> None:
        self._rows[self._key(trial)] = row
        with self._path.open("a") as file:
            file.write(json.dumps({"format": FORMAT, "key": self._key(trial), "row": row}) + "\n")

    def _key(self, trial: Trial) -> str:
        """Everything that the result depends on, so that no result is reused after a change."""
        causes = [trial.arm.columns(), trial.picture.digest, trial.repeat, self._release]
        causes += [trial.lpips, bool(trial.keep_in), trial.arm.settings.detector and models.load().name]
        return hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()[:24]

    def _read(self, line: bytes, number: int) -> None:
        try:
            entry = json.loads(line)
            found, self._rows[entry["key"]] = entry["format"], entry["row"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"line {number} of {self._path} is not a result: choose another --out") from None
        if found != FORMAT:
            raise ValueError(f"{self._path} has format {found}; this release reads format {FORMAT}")
