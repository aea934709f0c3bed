"""The transfers that a receiver holds: those under way, and results until they expire or are crowded out."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from topolink import limits
from topolink.rpc.calls import ServiceError
from topolink.rpc.v1.receiver_pb2 import RoundView

_POLL_S = 0.5  # how soon a wait notices that its caller has left


class Delivery:
    def __init__(self, form: Any) -> None:
        """`form` is the entry of `PAYLOADS` for its kind of source."""
        self.form, self.finished = form, False
        self._payload: Any = None
        self.ended_at: float | None = None
        self._views: list[tuple[bytes, RoundView]] = []
        self._changed = threading.Condition()

    @property
    def size(self) -> int:
        held = self.form.size(self._payload) if self._payload else 0
        return held + sum(len(png) for png, _ in self._views)

    def show(self, png: bytes, view: RoundView) -> None:
        with self._changed:
            self._views.append((png, view))
            self._changed.notify_all()

    def finish(self, payload: Any) -> None:
        """With what the receiver delivered: None if it was lost."""
        self._payload, self.finished = payload, True

    def end(self) -> None:
        with self._changed:
            self.ended_at = time.monotonic()
            self._changed.notify_all()

    def views(self, wanted: Callable[[], bool]) -> Iterator[tuple[bytes, RoundView]]:
        """Each round's view, until the transfer ends or is no longer `wanted`."""
        shown = 0
        while wanted():
            with self._changed:
                if shown == len(self._views) and self.ended_at is None:
                    self._changed.wait(_POLL_S)
                fresh, ended = self._views[shown:], self.ended_at is not None
            yield from fresh
            shown += len(fresh)
            if ended:
                break
        self.result(wanted)

    def result(self, wanted: Callable[[], bool]) -> Any:
        with self._changed:
            while self.ended_at is None and wanted():
                self._changed.wait(_POLL_S)
        if not self.finished:
            raise ServiceError(grpc.StatusCode.ABORTED, "the transfer broke off before its end")
        return self._payload


class Deliveries:
    def __init__(self) -> None:
        self._by_id: dict[str, Delivery] = {}
        self._lock = threading.Lock()

    @contextmanager
    def open(self, transfer_id: str, form: Any) -> Iterator[Delivery]:
        """Hold a transfer while it runs; keep it afterwards only if it finished."""
        delivery = Delivery(form)
        with self._lock:
            if self._by_id.setdefault(transfer_id, delivery) is not delivery:
                raise ServiceError(grpc.StatusCode.ALREADY_EXISTS, "that transfer id is in use")
        try:
            yield delivery
        finally:
            with self._lock:
                if not delivery.finished:
                    del self._by_id[transfer_id]
                delivery.end()
                self._evict()

    def find(self, transfer_id: str) -> Delivery:
        with self._lock:
            self._evict()
            if transfer_id not in self._by_id:
                message = f"no such transfer; a result is kept for at most {limits.RESULT_LIFETIME_S} s"
                raise ServiceError(grpc.StatusCode.NOT_FOUND, message)
            return self._by_id[transfer_id]

    def stored(self) -> int:
        """The bytes of all results and views."""
        with self._lock:
            self._evict()
            return sum(each.size for each in self._by_id.values())

    def _evict(self) -> None:
        ended = [(each.ended_at, key) for key, each in self._by_id.items() if each.ended_at is not None]
        size = 0
        for newer, (ended_at, key) in enumerate(sorted(ended, reverse=True)):
            size += self._by_id[key].size
            crowded = newer >= limits.MAX_RESULTS or (newer > 0 and size > limits.MAX_RESULT_BYTES)
            if crowded or time.monotonic() - ended_at > limits.RESULT_LIFETIME_S:
                del self._by_id[key]
