"""Times one job on a file, and the link's stages inside it."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from topolink import link, models
from topolink.codecs.default.decoder import DefaultDecoder
from topolink.codecs.default.encoder import DefaultEncoder
from topolink.detectors.features import FeatureJudge
from topolink.detectors.learned import Network
from topolink.radio.channel.meter import Meter
from topolink.radio.modem import Demodulator, Modulator

from .jobs import PICTURE_JOBS, TABLE_JOBS
from .timing import median_seconds

_STAGES: dict[str, dict[type, tuple[str, ...]]] = {
    "plan": {DefaultEncoder: ("plan",)},
    "encode": {DefaultEncoder: ("analog",)},
    "modem": {Modulator: ("__init__", "symbols"), Demodulator: ("__init__", "add", "decode")},
    "channel": {Meter: ("carry",)},
    "decode": {DefaultDecoder: ("__init__", "decode")},
    "decide": {Network: ("side_info", "judge")},
    "prove": {FeatureJudge: ("side_info", "failing_tiles")},
}


def main(path: str, job: str) -> None:
    call, spent = (PICTURE_JOBS | TABLE_JOBS)[job](Path(path)), defaultdict[str, float](float)
    link.warm_up(models.load())

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments, **keywords)
            spent[stage] += time.perf_counter() - started
            return result

        return run

    for stage, owners in _STAGES.items():
        for owner, names in owners.items():
            for name in names:
                setattr(owner, name, timed(stage, getattr(owner, name)))
    seconds = median_seconds(timed("all", call))
    print(
        json.dumps({"seconds": seconds, "stages": {stage: spent[stage] / spent["all"] for stage in _STAGES}})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
