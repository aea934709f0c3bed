"""Ends the calls of clients that stall, so that they give up their place."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import grpc

from topolink import limits

from .calls import HEARTBEAT

_POLL_S = 0.5

logger = logging.getLogger(__name__)


class Watchdog(grpc.ServerInterceptor):
    """Cancels a call that has kept its service waiting for STALL_S, or has run for TRANSFER_TIMEOUT_S.

    An empty request is a heartbeat: it counts as progress, and the service never sees it.
    """

    def intercept_service(self, continuation: Any, details: Any) -> Any:
        handler = continuation(details)
        if handler is None or not details.method.startswith("/topolink."):
            return handler
        kind = "stream_stream" if handler.request_streaming else "unary_stream"
        return getattr(grpc, f"{kind}_rpc_method_handler")(
            partial(_watched, getattr(handler, kind)),
            handler.request_deserializer,
            handler.response_serializer,
        )


def _watched(
    method: Callable[..., Generator[Any]], request: Any, context: grpc.ServicerContext
) -> Iterator[Any]:
    # Sent at once, the headers also show a proxy that this service is alive.
    context.send_initial_metadata(((HEARTBEAT, "1"),))
    call = _Call(context)
    with closing(
        method(call.requests(request) if isinstance(request, Iterator) else request, context)
    ) as own:
        for response in own:
            with call.waiting():
                yield response


class _Call:
    def __init__(self, context: grpc.ServicerContext) -> None:
        self._context, self._waiting_since, self._ended = context, math.inf, threading.Event()
        if context.add_callback(self._ended.set):
            threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._waiting_since = time.monotonic()
        yield
        self._waiting_since = math.inf

    def requests(self, stream: Iterator[Any]) -> Iterator[Any]:
        while True:
            with self.waiting():
                request = next(stream, None)
            if request is None:
                return
            if request.ListFields():
                yield request

    def _watch(self) -> None:
        deadline = time.monotonic() + limits.TRANSFER_TIMEOUT_S
        while not self._ended.wait(_POLL_S):
            if time.monotonic() > min(deadline, self._waiting_since + limits.STALL_S):
                logger.warning("the call from %s stalled or ran out of time", self._context.peer())
                self._context.cancel()
                return
