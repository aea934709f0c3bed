"""Services that die, freeze, drain or are flooded, as real processes."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import grpc
import numpy as np
import psutil
import pytest

import topolink
from tests.tools import wait_for
from topolink import limits
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.samples import sample
from topolink.settings import Settings, Weather
from topolink.sources.images import Picture

IMAGE = sample(height=256, width=384)
NAMES = {"tx": "transmitter", "channel": "channel", "rx": "receiver"}
# Thirty-two rounds, each of them decoded and refused, since the channel is far worse than was planned for.
ENDLESS = Settings(
    target_psnr=30,
    max_ratio=8,
    rounds=32,
    harq="arq",
    codec="analog",
    expected_snr_db=15,
    margin_db=15,
    keep_features="off",
)
WEATHER = Weather(3, 0)


def endless(processes):
    return client.start(processes.via, Picture(IMAGE), ENDLESS, WEATHER)


def works(processes):
    tile = IMAGE[:32, :32]
    return np.array_equal(
        topolink.send(tile, seed=1, via=processes.via).image, topolink.send(tile, seed=1).image
    )


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("name", NAMES)
def test_a_service_that_fails_mid_transfer_is_named_and_the_next_transfer_succeeds(processes, name, blow):
    victim = processes.running[name]
    with (
        pytest.raises(ServiceError, match=f"the {NAMES[name]} at .* is down") as caught,
        endless(processes) as remote,
    ):
        next(remote.rounds())
        victim.send_signal(blow)
        remote.finish()
    assert caught.value.code == grpc.StatusCode.UNAVAILABLE
    if blow == signal.SIGSTOP:
        victim.send_signal(signal.SIGCONT)
    else:
        victim.wait()
        processes.start(name)
    assert works(processes)


@pytest.mark.parametrize("name", NAMES)
def test_sigterm_lets_a_transfer_finish_and_its_picture_be_fetched(processes, name):
    with endless(processes) as remote:
        next(remote.rounds())
        processes.running[name].terminate()
        assert len(remote.finish()) == 31
        assert remote.fetch().rgb.shape == IMAGE.shape
    assert processes.running[name].wait(30) == 0
    processes.start(name)


def test_a_frozen_caller_loses_its_place(processes):
    with ThreadPoolExecutor(1) as pool, endless(processes) as remote:
        next(remote.rounds())
        processes.running["tx"].send_signal(signal.SIGSTOP)
        ended, _ = wait([pool.submit(remote.fetch)], 60)  # a fetch waits until the transfer has ended
        processes.running["tx"].send_signal(signal.SIGCONT)
    assert ended
    assert works(processes)


def test_a_cancelled_transfer_stops_its_rounds_and_leaves_no_picture(processes):
    with endless(processes) as remote:
        next(remote.rounds())
    with pytest.raises(ServiceError, match=r"broke off|no such transfer"):
        remote.fetch()
    assert (processes.logs / "rx").read_text().count(remote.setup.transfer_id) < 16


def test_a_flood_gets_right_pictures_or_refusals_and_leaves_nothing_behind(processes):
    tiles = [IMAGE[16 * index :][:16, :24] for index in range(10)]
    expected = [[topolink.send(tile, ratio=1, seed=seed).image for seed in range(5)] for tile in tiles]
    services, refusals = [psutil.Process(each.pid) for each in processes.running.values()], Counter()

    def transfer(number):
        tile, seed = number % 10, number // 10 % 5
        while True:
            try:
                with client.start(
                    processes.via, Picture(tiles[tile]), Settings(ratio=1), Weather(seed=seed)
                ) as remote:
                    if number % 5 == 4:
                        return "aborted"
                    remote.finish()
                    return "right" if np.array_equal(remote.fetch().rgb, expected[tile][seed]) else "wrong"
            except ServiceError as error:
                refusals[error.code] += 1
                if error.code != grpc.StatusCode.RESOURCE_EXHAUSTED:
                    raise
                time.sleep(0.2)

    def flood(count):
        with ThreadPoolExecutor(32) as clients:
            return Counter(clients.map(transfer, range(count)))

    def held():
        return np.array(
            [[each.num_threads(), each.num_fds(), each.memory_info().rss >> 20] for each in services]
        )

    flood(100)  # fills the pools of threads and of memory
    before = held()
    assert flood(1000) == {"right": 800, "aborted": 200}
    assert set(refusals) == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    wait_for(lambda: (held() <= before + np.array([2 * limits.MAX_TRANSFERS, 0, 40])).all())
    assert works(processes)
