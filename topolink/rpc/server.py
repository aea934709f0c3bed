"""What the three services share: health, reflection, limits, statuses and shutdown."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from topolink import limits

from . import addresses, security
from .calls import EXPLAINED, ServiceError
from .concurrency import ConcurrencyLimit
from .watchdog import Watchdog

_THREADS = 8 * limits.MAX_TRANSFERS
_OPTIONS = {
    "grpc.so_reuseport": 0,  # a port in use is an error, not a second listener
    "grpc.http2.min_ping_interval_without_data_ms": 1000,
    # These pings find a frozen client. They also keep a proxy's read timeout from ending a silent call.
    "grpc.keepalive_time_ms": 5000,
    "grpc.keepalive_timeout_ms": 15_000,
    "grpc.http2.ping_timeout_ms": 15_000,
    "grpc.http2.max_pings_without_data": 0,
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Service:
    """A running gRPC server."""

    server: grpc.Server
    health: health.HealthServicer
    port: int
    limit: ConcurrencyLimit | None

    def stop(self, grace_s: float = 0) -> None:
        self.health.enter_graceful_shutdown()
        deadline = time.monotonic() + grace_s
        if self.limit:  # a stopping server takes no new call, not even to fetch a picture
            self.limit.drain(deadline)
        self.server.stop(max(0, deadline - time.monotonic())).wait()

    def run_until_signalled(self) -> None:
        """Serve until SIGINT or SIGTERM, then let the transfers under way finish."""
        signalled = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: signalled.set())
        while not signalled.wait(1):
            pass
        self.stop(limits.DRAIN_S)


def start(
    name: str,
    register: Callable[[Any, grpc.Server], None],
    servicer: Any,
    host: str,
    port: int,
    limit: ConcurrencyLimit | None = None,
) -> Service:
    """Serve `topolink.rpc.v1.<name>`; port 0 takes a free one."""
    server = grpc.server(
        ThreadPoolExecutor(_THREADS),
        interceptors=[security.Gate(), Watchdog()],
        options=list(_OPTIONS.items()),
        maximum_concurrent_rpcs=_THREADS,
    )
    register(servicer, server)
    checker, full_name = health.HealthServicer(), f"topolink.rpc.v1.{name}"
    checker.set(full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    reflection.enable_server_reflection([full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        port = security.add_port(server, addresses.join(host, port))
    except RuntimeError:
        causes = "the port is in use, or the address is not this machine's"
        causes += ", or the key does not fit the certificate" * bool(security.identity())
        raise OSError(f"cannot listen on {addresses.join(host, port)}: {causes}") from None
    server.start()
    logger.info("%s listens on %s", name, addresses.join(host, port))
    return Service(server, checker, port, limit)


@contextmanager
def statuses(context: grpc.ServicerContext) -> Iterator[None]:
    """Turn the library's errors into fitting gRPC statuses."""
    try:
        yield
    except (ValueError, ServiceError) as error:
        logger.warning("%s", error)
        context.set_trailing_metadata(((EXPLAINED, "1"),))
        context.abort(getattr(error, "code", grpc.StatusCode.INVALID_ARGUMENT), str(error))
    except grpc.RpcError:  # raised by the request stream when the caller has left
        logger.info("the caller left")


def first_part(requests: Iterator[Any], part: str) -> Any:
    """The part that a request stream must start with."""
    request = next(requests, None)
    if request is None or not request.HasField(part):
        raise ValueError(f"a transfer must start with its {part}")
    return getattr(request, part)
