import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from topolink.samples import sample
from topolink.sources import images

AT_ONCE = """
import sys
from topolink import progress
from topolink_cli.main import main
progress._QUIET_S = 0
sys.exit(main(sys.argv[1:]))"""


def on_a_terminal(*arguments, piped):
    """What the terminal showed, and what went to the pipe."""
    screen, terminal = pty.openpty()
    command, shown = [sys.executable, "-c", AT_ONCE, *map(str, arguments)], b""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "60"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE if piped else terminal, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        return shown.decode(), process.communicate()[0]


@pytest.fixture
def picture(tmp_path):
    images.save(sample(height=64, width=64), path := tmp_path / "[red]a.png")
    return path


def test_a_terminal_shows_the_stages_and_a_pipe_gets_only_the_result(picture):
    shown, piped = on_a_terminal("send", picture, "--json", piped=True)
    assert all(stage in shown for stage in ("topolink send", "Planning", "Decoding"))
    assert json.loads(piped)["acked"]


def test_lines_pass_the_bars_whole(picture):
    shown, _ = on_a_terminal("send", picture.parent, "--seed", 0, piped=False)
    assert "Pictures" in shown
    assert any(f"{picture}  ACKed" in line and "seed 0" in line for line in shown.splitlines())


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    script = "import numpy as np; from topolink.codecs.default import levels as l; l.variances(np.uint8([1]))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True).stderr
        for _ in range(2)
    )
    assert (first.count("compiling"), second) == (1, "")


def test_the_modems_warm_up_leaves_a_transfer_none_of_its_kernels_to_compile(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OMP_NUM_THREADS": "1"}
    script = (
        "import numpy as np; from topolink.radio import modem; sent = modem.Modulator(bytes(900), 4)\n"
        "heard = modem.Demodulator(900, 4); heard.add(0, sent.symbols(0, 3000), np.full(3000, 50, 'f4'))\n"
        "print(heard.decode() == bytes(900), heard.symbols_wanted(10))"
    )
    first, second = (
        subprocess.run([sys.executable, *each], env=environment, capture_output=True, text=True)
        for each in (["-m", "topolink.radio.modem.warm_up"], ["-c", script])
    )
    assert "compiling" in first.stderr
    assert (second.stdout, second.stderr) == ("True 1\n", "")
