"""The limit on transfers at once, and the wait for them before a service stops."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from topolink import limits

from . import metrics
from .calls import ServiceError

_POLL_S = 0.05


class Seats:
    def __init__(self, name: str, linger_s: float = 0) -> None:
        """`linger_s` is how long after a transfer its client may still need the service."""
        self._name, self._linger_s, self._lock = name, linger_s, threading.Lock()
        self._taken, self._last_left, self._closed = 0, -math.inf, False

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise ServiceError(grpc.StatusCode.UNAVAILABLE, f"the {self._name} is shutting down")
            if self._taken >= limits.MAX_TRANSFERS:
                metrics.TRANSFERS.labels(self._name, "refused").inc()
                message = f"the {self._name} is at its limit of {limits.MAX_TRANSFERS} transfers at once"
                raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
            self._taken += 1
        outcome = "broken"
        try:
            with metrics.UNDER_WAY.labels(self._name).track_inprogress():
                yield
            outcome = "finished"
        finally:
            metrics.TRANSFERS.labels(self._name, outcome).inc()
            with self._lock:
                self._taken, self._last_left = self._taken - 1, time.monotonic()

    def drain(self, deadline: float) -> None:
        """Admit nobody new, and wait for those who are here."""
        with self._lock:
            self._closed = True
        while (now := time.monotonic()) < deadline and (
            self._taken or now < self._last_left + self._linger_s
        ):
            time.sleep(_POLL_S)
