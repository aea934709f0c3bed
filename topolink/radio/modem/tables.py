"""The stored tables, which `python -m topolink_evaluation.modem` regenerates."""

import json
from functools import cache
from pathlib import Path
from typing import Any


def table_path(name: str) -> Path:
    return Path(__file__).with_name("data") / f"{name}.json"


@cache
def load_table(name: str) -> dict[str, Any]:
    return json.loads(table_path(name).read_text())
