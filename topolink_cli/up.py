"""`topolink up`: the three services and the viewer, each a process."""

import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from . import options
from .serve import LOOPBACK, TRANSMITTER_PORT, VIEWER_PORT, Host

_POLL_S = 0.1
_STOP_S = 5


def up(
    host: Host = LOOPBACK,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The viewer's port.")] = VIEWER_PORT,
    grpc_port: Annotated[
        int,
        typer.Option(
            min=1, max=65533, help="The transmitter's port; channel and receiver take the next two."
        ),
    ] = TRANSMITTER_PORT,
    model: options.ModelFolder = None,
) -> None:
    """Start the services and the viewer. Ctrl-C stops them all."""
    from topolink import models

    near = LOOPBACK if host == "0.0.0.0" else host
    with_model = ["--model", str(models.load(model).folder)]
    plans = {
        "tx": (
            host,
            grpc_port,
            ["--channel", f"{LOOPBACK}:{grpc_port + 1}", "--receiver", f":{grpc_port + 2}", *with_model],
        ),
        "channel": (LOOPBACK, grpc_port + 1, ["--receiver", f"{near}:{grpc_port + 2}"]),
        "rx": (host, grpc_port + 2, with_model),
        "viewer": (host, port, ["--transmitter", f"{near}:{grpc_port}"]),
    }
    waiting = [(near if address == host else address, number) for address, number, _ in plans.values()]
    for address in filter(_is_listening, waiting):
        raise OSError(
            f"port {address[1]} is in use: stop what holds it, or choose others with --port and --grpc-port"
        )

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        processes = {}
        for name, (address, number, rest) in plans.items():
            command = [
                sys.executable,
                "-P",
                "-m",
                "topolink_cli",
                "serve",
                name,
                "--host",
                address,
                "--port",
                str(number),
                *rest,
            ]
            processes[name] = subprocess.Popen(command)
            stack.callback(_reap, processes[name])
        for process in processes.values():
            stack.callback(process.terminate)
        while not (ended := [name for name, process in processes.items() if process.poll() is not None]):
            if waiting and not (waiting := [address for address in waiting if not _is_listening(address)]):
                typer.secho(
                    f"Ready. Open http://{near}:{port}, or: topolink send IMAGE --via {near}:{grpc_port}",
                    bold=True,
                )
            time.sleep(_POLL_S)
        raise OSError(f"the {ended[0]} process ended, so the others were stopped")


def _is_listening(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=1):
        return True
    return False


def _reap(process: subprocess.Popen[bytes]) -> None:
    try:
        process.wait(_STOP_S)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        process.kill()
        process.wait()
