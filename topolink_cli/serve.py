"""`topolink serve`: one service in this process."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from topolink.rpc import addresses

from . import options

if TYPE_CHECKING:
    from topolink.models import Model

LOOPBACK = "127.0.0.1"
TRANSMITTER_PORT, CHANNEL_PORT, RECEIVER_PORT, VIEWER_PORT = 50051, 50052, 50053, 8000

Host = Annotated[str, typer.Option(help="The address to listen on.", callback=addresses.bare)]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]

app = typer.Typer(help="Run one service.", no_args_is_help=True)


@app.callback()
def _observe(
    metrics: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")
    ] = None,
) -> None:
    if metrics:
        from prometheus_client import start_http_server

        host, port = addresses.split(metrics, "--metrics")
        try:
            start_http_server(port, host or LOOPBACK)
        except OSError as error:
            raise OSError(f"cannot serve metrics on {metrics}: {error.strerror}") from None
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")


@app.command()
def tx(
    host: Host = LOOPBACK,
    port: Port = TRANSMITTER_PORT,
    channel: Annotated[
        str, typer.Option(help="The channel service's HOST:PORT.")
    ] = f"{LOOPBACK}:{CHANNEL_PORT}",
    receiver: Annotated[
        str, typer.Option(help="Where clients find the receiver; no host means this one.")
    ] = f":{RECEIVER_PORT}",
    model: options.ModelFolder = None,
    load: options.Load = None,
) -> None:
    """The transmitter."""
    from topolink_tx.service import start

    start(_warm(model), host, port, channel, receiver).run_until_signalled()


@app.command()
def channel(
    host: Host = LOOPBACK,
    port: Port = CHANNEL_PORT,
    receiver: Annotated[str, typer.Option(help="The receiver's HOST:PORT.")] = f"{LOOPBACK}:{RECEIVER_PORT}",
    load: options.Load = None,
) -> None:
    """The channel."""
    from topolink_channel.service import start

    start(host, port, receiver).run_until_signalled()


@app.command()
def rx(
    host: Host = LOOPBACK,
    port: Port = RECEIVER_PORT,
    model: options.ModelFolder = None,
    load: options.Load = None,
) -> None:
    """The receiver."""
    from topolink_rx.service import start

    start(_warm(model), host, port).run_until_signalled()


@app.command()
def viewer(
    host: Host = LOOPBACK,
    port: Port = VIEWER_PORT,
    transmitter: Annotated[
        str, typer.Option(help="The transmitter's HOST:PORT.")
    ] = f"{LOOPBACK}:{TRANSMITTER_PORT}",
    receiver: Annotated[
        str | None, typer.Option(help="The receiver's HOST:PORT; by default the one the transmitter names.")
    ] = None,
    load: options.Load = None,
) -> None:
    """The web viewer."""
    from topolink_viewer.server import run

    run(host, port, transmitter, receiver)


def _warm(folder: options.ModelFolder) -> "Model":
    from topolink import link, models

    model = models.load(folder)
    link.warm_up(model)
    return model
