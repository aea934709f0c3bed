"""`python -m tests.air.record` stores recordings of the present format and model, for later releases."""

from pathlib import Path

import topolink
from topolink import models
from topolink.air.header import fingerprint
from topolink.radio.ofdm.packet import VERSION

STORED = Path(__file__).parent / "stored"
PICTURE = STORED / "picture.png"
CALLSIGN = "N0CALL"

if __name__ == "__main__":
    stem = STORED / f"format-{VERSION}-model-{fingerprint(models.load()):08x}"
    for suffix, seconds, rate in ((".flac", 4, 6000), (".cu8", 0.3, 48_000)):
        if not (path := stem.with_suffix(suffix)).exists():
            topolink.transmit(PICTURE, path, seconds=seconds, sample_rate=rate, callsign=CALLSIGN)
        print(path, topolink.receive(path))
