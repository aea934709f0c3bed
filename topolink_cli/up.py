"""`topolink up`: the three services and the viewer, each a process."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from topolink import limits
from topolink.rpc.addresses import join

from . import options
from .serve import LOOPBACK, TRANSMITTER_PORT, VIEWER_PORT, Host

_SERVE = (sys.executable, "-P", "-m", "topolink_cli", "serve")
_POLL_S = 0.05
_STOP_S = limits.DRAIN_S + 3  # the processes take a moment to end after they have drained
_NEAR = {"0.0.0.0": LOOPBACK, "::": "::1"}  # how this machine reaches a listener on every address
_CALLERS_FIRST = ("viewer", "tx", "channel", "rx")
_MEMORY_SHARES = {"tx": 0.3, "channel": 0.12, "rx": 0.38, "viewer": 0.2}


def up(
    host: Host = LOOPBACK,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The viewer's port.")] = VIEWER_PORT,
    grpc_port: Annotated[
        int,
        typer.Option(
            min=1, max=65533, help="The transmitter's port; channel and receiver take the next two."
        ),
    ] = TRANSMITTER_PORT,
    metrics_port: Annotated[
        int | None,
        typer.Option(min=1, max=65532, help="Serve Prometheus metrics on this port and the next three."),
    ] = None,
    model: options.ModelFolder = None,
    load: options.Load = None,
) -> None:
    """Start the services and the viewer. Ctrl-C stops them all."""
    from topolink import memory, models
    from topolink.rpc import security

    scheme = "https" if security.identity() else "http"
    near = _NEAR.get(host, host)
    with_model = f"--model={models.load(model).folder}"
    loads = [f"--load={each}" for each in load or ()]
    plans: dict[
        str, tuple[str, int, *tuple[str, ...]]
    ] = {  # only the transmitter calls the channel, so that stays on loopback
        "tx": (
            host,
            grpc_port,
            f"--channel={LOOPBACK}:{grpc_port + 1}",
            f"--receiver=:{grpc_port + 2}",
            with_model,
        ),
        "channel": (LOOPBACK, grpc_port + 1, f"--receiver={join(near, grpc_port + 2)}"),
        "rx": (host, grpc_port + 2, with_model),
        "viewer": (host, port, f"--transmitter={join(near, grpc_port)}"),
    }
    addresses = [(near if address == host else address, number) for address, number, *_ in plans.values()]
    for _, number in filter(_is_listening, addresses):
        raise OSError(
            f"port {number} is in use: stop what holds it, or choose others with --port and --grpc-port"
        )

    typer.echo("Starting. The first start ever takes longer, to compile.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        processes: dict[str, subprocess.Popen[bytes]] = {}
        stack.callback(_stop, processes)
        for place, (name, (address, number, *rest)) in enumerate(plans.items()):
            metrics = [f"--metrics={join(host, metrics_port + place)}"] if metrics_port else []
            processes[name] = subprocess.Popen(
                [*_SERVE, *metrics, name, f"--host={address}", f"--port={number}", *rest, *loads],
                env=os.environ | {memory.VARIABLE: str(int(_MEMORY_SHARES[name] * memory.allowed()))},
            )
        while addresses := [address for address in addresses if not _is_listening(address)]:
            _watch(processes, _POLL_S)
        typer.secho(
            f"Ready. Open {scheme}://{join(near, port)}, "
            f"or: topolink send IMAGE --via {join(near, grpc_port)}",
            bold=True,
        )
        while True:
            _watch(processes, 10 * _POLL_S)


def _is_listening(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, timeout=1):
        return True
    return False


def _watch(processes: dict[str, subprocess.Popen[bytes]], seconds: float) -> None:
    time.sleep(seconds)
    for name, process in processes.items():
        if process.poll() is not None:
            raise OSError(f"the {name} process ended, so the others were stopped")


def _stop(processes: dict[str, subprocess.Popen[bytes]]) -> None:
    """Give transfers under way their time to finish, unless Ctrl-C comes again."""
    deadline = time.monotonic() + _STOP_S
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        for name in filter(processes.__contains__, _CALLERS_FIRST):  # which may still need the others
            processes[name].terminate()
            processes[name].wait(deadline - time.monotonic())
    for process in processes.values():
        process.kill()
        process.wait()
