"""The viewer as a process."""

import logging
import socket

import uvicorn

from topolink import limits, samples
from topolink.rpc import addresses, security
from topolink.sources import images

from . import analysis
from .app import create_app

logger = logging.getLogger(__name__)


def warm_up() -> None:
    """Load the image readers and compiled kernels now, so that no visitor waits for them."""
    tile = images.load(images.encode(samples.sample("shapes", 32, 32)))
    analysis.worst_tile(tile, tile, analysis.tile_diagrams(tile, tile).distance)


def run(host: str, port: int, transmitter: str, receiver: str | None) -> None:
    """Serve until SIGINT or SIGTERM, then let the transfers under way finish."""
    warm_up()
    try:
        listener = socket.create_server(
            (host, port),
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
            dualstack_ipv6=host == "::",
        )
    except OSError as error:
        raise OSError(f"cannot listen on {addresses.join(host, port)}: {error.strerror}") from None
    key, certificate = security.identity() or (None, None)
    logger.info(
        "the viewer listens on http%s://%s", "s" * bool(key), addresses.join(host, listener.getsockname()[1])
    )
    config = uvicorn.Config(
        create_app(transmitter, receiver),
        ssl_keyfile=key,
        ssl_certfile=certificate,
        log_config=None,
        log_level="warning",
        timeout_graceful_shutdown=limits.DRAIN_S,
    )
    uvicorn.Server(config).run([listener])
