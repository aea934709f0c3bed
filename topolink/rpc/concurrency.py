"""The limits on transfers at once and on their memory, and the wait for them before a service stops."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import grpc

from topolink import limits, memory

from . import metrics
from .calls import ServiceError

_POLL_S = 0.05

type Reserve = Callable[[int], None]


class ConcurrencyLimit:
    def __init__(
        self,
        name: str,
        footprint: memory.Footprint,
        linger_s: float = 0,
        stored: Callable[[], int] = lambda: 0,
    ) -> None:
        """`linger_s` is how long after a transfer its client may still need the service.

        `stored` gives the bytes that the service holds outside its transfers.
        """
        self._name, self._linger_s, self._stored, self._lock = name, linger_s, stored, threading.Lock()
        self._footprint = footprint
        self._reserved: dict[object, int] = {}  # bytes, for each transfer under way
        self._last_left, self._closed = -math.inf, False
        memory.allowed()  # a setting that cannot be read stops the service now

    @contextmanager
    def take(self) -> Iterator[Reserve]:
        """Admit a transfer. It calls the function yielded with all the bytes that it is about to need."""
        ticket, outcome = object(), "broken"
        with self._lock:
            if self._closed:
                raise ServiceError(grpc.StatusCode.UNAVAILABLE, f"the {self._name} is shutting down")
            if len(self._reserved) >= limits.MAX_TRANSFERS:
                metrics.TRANSFERS.labels(self._name, "refused").inc()
                message = f"the {self._name} is at its limit of {limits.MAX_TRANSFERS} transfers at once"
                raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
            self._reserved[ticket] = 0
        try:
            with metrics.UNDER_WAY.labels(self._name).track_inprogress():
                yield lambda size: self._reserve(ticket, size)
            outcome = "finished"
        except MemoryError as error:
            outcome, message = "refused", str(error) or f"the {self._name} ran out of memory"
            raise ServiceError(grpc.StatusCode.RESOURCE_EXHAUSTED, message) from None
        finally:
            metrics.TRANSFERS.labels(self._name, outcome).inc()
            with self._lock:
                del self._reserved[ticket]
                self._last_left = time.monotonic()

    def drain(self, deadline: float) -> None:
        """Admit nobody new, and wait for those who are here."""
        with self._lock:
            self._closed = True
        while (now := time.monotonic()) < deadline and (
            self._reserved or now < self._last_left + self._linger_s
        ):
            time.sleep(_POLL_S)

    def _reserve(self, ticket: object, size: int) -> None:
        self._footprint.check(size, f"the {self._name}")
        with self._lock:
            others = sum(self._reserved.values()) - self._reserved[ticket]
            if not self._footprint.fits(self._stored() + others + size):
                self._reserved[ticket] = 0  # so that a rival is not refused for this one's sake
                raise MemoryError(
                    f"other transfers and their results hold the memory of the {self._name}: try again later"
                )
            self._reserved[ticket] = max(self._reserved[ticket], size)
