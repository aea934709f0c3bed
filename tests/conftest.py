import random
import secrets
import sys
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest

from topolink import link, models
from topolink_channel import service as channel_service
from topolink_rx import service as rx_service
from topolink_tx import service as tx_service

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


def pytest_sessionstart(session):
    """Compile before the workers start, so that neither they nor the commands under test do."""
    if not hasattr(session.config, "workerinput"):
        link.warm_up(models.load())


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    """The same draws in every run, for PyTorch and for a channel that is given no seed."""
    monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def services():
    """Real transmitter, channel and receiver servers on loopback, as their HOST:PORT addresses."""
    model, host = models.load(), "127.0.0.1"
    receiver = rx_service.start(model, host, 0)
    channel = channel_service.start(host, 0, f"{host}:{receiver.port}")
    transmitter = tx_service.start(model, host, 0, f"{host}:{channel.port}", f":{receiver.port}")
    running = {"transmitter": transmitter, "channel": channel, "receiver": receiver}
    yield SimpleNamespace(**{name: f"{host}:{service.port}" for name, service in running.items()})
    for service in running.values():
        service.stop()
