"""Calling a service: connections that notice a dead peer, and errors that name it."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from topolink import limits

from . import security

TRANSFER_ID = "transfer-id"  # metadata key
EXPLAINED = "topolink-explained"  # trailing metadata: the details are already a sentence for the user
HEARTBEAT = "topolink-heartbeat"  # initial metadata: the service takes an empty request as a sign of life
_DOWN = "is down or cannot be reached"
_OPENING_S = 15  # behind a proxy, pings do not show that a service is frozen before it has answered
_OPTIONS = {
    "grpc.keepalive_time_ms": 3000,
    "grpc.keepalive_timeout_ms": 7000,
    "grpc.http2.ping_timeout_ms": 7000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.min_reconnect_backoff_ms": 7000,  # which is also how long a connection may take to open
    "grpc.use_local_subchannel_pool": 1,  # a service that is back is tried at once, with no back-off
    "grpc.enable_http_proxy": 0,
}


class ServiceError(ConnectionError):
    """A service could not be reached, or would not do what was asked."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Unanswered(Exception):
    pass


@contextmanager
def connect(name: str, address: str) -> Iterator[grpc.Channel]:
    """A connection whose calls end with the block. Their failures become ValueError or ServiceError."""
    with security.open_channel(address, list(_OPTIONS.items())) as channel:
        try:
            yield channel
        except grpc.RpcError as error:
            if not isinstance(error, grpc.Call):  # from a request stream being served, not from this peer
                raise
            raise _explain(error, f"the {name} at {address}") from None
        except _Unanswered:
            raise ServiceError(grpc.StatusCode.UNAVAILABLE, f"the {name} at {address} {_DOWN}") from None


def call_options(transfer_id: str = "") -> dict[str, Any]:
    return {
        "timeout": limits.TRANSFER_TIMEOUT_S,
        "metadata": security.metadata() + ([(TRANSFER_ID, transfer_id)] if transfer_id else []),
    }


class Conversation:
    """A bidirectional call in lockstep, made on behalf of a call being served, and cancelled with it."""

    def __init__(self, method: Callable[..., Any], transfer_id: str, context: grpc.ServicerContext) -> None:
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._opened = False
        self._heartbeats: list[Any] = []  # the empty request, once the peer has asked for it
        self._call = method(_requests(self._outbox, self._heartbeats), **call_options(transfer_id))
        self._call.add_done_callback(lambda _: self._outbox.put(None))  # frees the thread that feeds the call
        if not context.add_callback(self._call.cancel):
            self._call.cancel()

    def ask(self, requests: Iterable[Any]) -> Any:
        for request in requests:
            self._outbox.put(request)
        if not self._opened:
            self._open(type(request)())
        if (response := next(self._call, None)) is None:
            raise ServiceError(grpc.StatusCode.ABORTED, "a service ended the transfer without an answer")
        return response

    def close(self) -> None:
        """Say that nothing follows, and wait until the peer has finished."""
        self._outbox.put(None)
        for _ in self._call:
            pass

    def _open(self, heartbeat: Any) -> None:
        self._opened, timer = True, threading.Timer(_OPENING_S, self._call.cancel)
        timer.start()
        metadata = dict(self._call.initial_metadata() or ())
        timer.cancel()
        if not metadata and self._call.cancelled():
            raise _Unanswered
        self._heartbeats += [heartbeat] * (HEARTBEAT in metadata)


def _requests(outbox: queue.SimpleQueue[Any], heartbeats: list[Any]) -> Iterator[Any]:
    while True:
        try:
            if (request := outbox.get(timeout=limits.STALL_S / 5)) is None:
                return
            yield request
        except queue.Empty:
            yield from heartbeats


def _explain(error: Any, peer: str) -> Exception:
    code, details = error.code(), error.details()
    if code == grpc.StatusCode.INTERNAL and "RST_STREAM" in details:  # a proxy gave up on the service
        code = grpc.StatusCode.UNAVAILABLE
    if not any(key == EXPLAINED for key, _ in error.trailing_metadata() or ()):
        complaints = {
            grpc.StatusCode.UNAVAILABLE: _DOWN,
            grpc.StatusCode.DEADLINE_EXCEEDED: f"did not finish within {limits.TRANSFER_TIMEOUT_S} s",
            grpc.StatusCode.UNAUTHENTICATED: f"refused the token: set {security.TOKEN} to its own",
            grpc.StatusCode.UNIMPLEMENTED: "is some other service",
        }
        return ServiceError(code, f"{peer} {complaints.get(code) or f'failed: {details}'}")
    return ValueError(details) if code == grpc.StatusCode.INVALID_ARGUMENT else ServiceError(code, details)
