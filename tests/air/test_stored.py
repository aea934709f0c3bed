"""Recordings are stored data. If this fails after a change of format or model, keep the old one readable."""

import pytest

import topolink
from tests.air.record import CALLSIGN, PICTURE, STORED
from topolink.sources import images


@pytest.mark.parametrize("suffix", ["flac", "cu8"])
def test_every_stored_recording_still_decodes(suffix):
    paths = list(STORED.glob(f"*.{suffix}"))
    assert paths
    for path in paths:
        heard = topolink.receive(path)
        assert (heard.callsign, heard.problem) == (CALLSIGN, None)
        assert images.read(PICTURE).psnr_db(heard.picture) > 36
