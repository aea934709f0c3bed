import os
import socket
import subprocess
import sys

import pytest

from tests.tools import free_ports, wait_for


class Processes:
    """The three services as processes that a test may kill, freeze and start again."""

    def __init__(self, logs, **environment):
        first = free_ports(3)
        self.ports = {"tx": first, "channel": first + 1, "rx": first + 2}
        self.via, self.running, self.logs = f"127.0.0.1:{first}", {}, logs
        self._environment = os.environ | environment
        self._peers = {
            "tx": [f"--channel=127.0.0.1:{first + 1}", f"--receiver=:{first + 2}"],
            "channel": [f"--receiver=127.0.0.1:{first + 2}"],
            "rx": [],
        }

    def start(self, *names):
        for name in names:
            command = [sys.executable, "-m", "topolink_cli", "serve", name, f"--port={self.ports[name]}"]
            with (self.logs / name).open("a") as log:
                self.running[name] = subprocess.Popen(
                    [*command, *self._peers[name]], stderr=log, env=self._environment
                )
        wait_for(lambda: all(self._listens(name) for name in names), 180)

    def stop(self):
        for process in self.running.values():
            process.kill()
            process.wait()

    def _listens(self, name):
        assert self.running[name].poll() is None, (self.logs / name).read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports[name])) == 0


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    link = Processes(tmp_path_factory.mktemp("logs"))
    try:
        link.start("rx", "channel", "tx")
        yield link
    finally:
        link.stop()
    assert not [log.name for log in link.logs.iterdir() if "Traceback" in log.read_text()]
