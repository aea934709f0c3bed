import gc

import numpy as np
import pytest

import topolink
from tests.tools import wait_for
from topolink.harq.receiver import Receiver
from topolink.harq.transmitter import Transmitter
from topolink.samples import sample


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ratio": "1/16", "snr_db": 0},
        {"channel": "rayleigh", "slot": 256, "target_psnr": 35},
        {"channel": "rayleigh", "slot": 1, "perfect_csi": True, "ratio": 0.1},
        {"harq": "chase", "snr_db": 6, "expected_snr_db": 10},
        {"codec": "digital"},
        {"rounds": 1},
    ],
    ids=str,
)
def test_services_give_the_pixels_and_rounds_of_the_in_process_link(services, options):
    image = sample(height=90, width=130)
    near = topolink.send(image, seed=3, **options)
    far = topolink.send(image, seed=3, via=services.transmitter, **options)
    assert np.array_equal(near.image, far.image)
    assert near.rounds == far.rounds


def test_an_image_and_a_burst_above_four_mebibytes_go_through(services):
    image = np.tile(sample(height=320, width=320), (4, 4, 1))
    result = topolink.send(image, ratio="1/5", seed=0, via=services.transmitter)
    assert image.nbytes > 4 << 20
    assert 8 * max(each.channel_uses for each in result.rounds) > 4 << 20
    assert result.psnr_db > 38


def test_a_transfer_frees_its_arrays_without_waiting_for_the_garbage_collector(services):
    def ends():
        return sum(type(each) in (Transmitter, Receiver) for each in gc.get_objects())

    gc.collect()
    before = ends()
    gc.disable()
    try:
        for via in (None, services.transmitter):
            topolink.send(sample(height=32, width=32), via=via)
        assert wait_for(lambda: ends() <= before, 10)
    finally:
        gc.enable()
