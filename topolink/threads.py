"""Work in parts, on several cores. The parts never depend on the number of cores, so neither do results."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise

from threadpoolctl import ThreadpoolController

MOST_WORKERS = 4  # each holds a part's working memory

_worker = threading.local()
_lock, _limits, _holders = threading.Lock(), ExitStack(), 0


def asked_for() -> int:
    """The outermost count of OMP_NUM_THREADS, which lists one for each level of nesting; 0 if it has none."""
    count = re.match(r"\s*(\d+)", os.environ.get("OMP_NUM_THREADS", ""))
    return int(count[1]) if count else 0


def workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(asked_for() or cores or 1, MOST_WORKERS)


def spans(length: int, most: int) -> list[slice]:
    """The fewest equal parts of a range that are at most so long."""
    count = max(1, -(-length // most))
    return [slice(*ends) for ends in pairwise(length * part // count for part in range(count + 1))]


def each[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """`work` on every part, in order. Inside another such call it stays on its own thread."""
    if len(parts) < 2 or workers() < 2 or hasattr(_worker, "busy"):
        return [work(part) for part in parts]
    with ThreadPoolExecutor(workers(), initializer=setattr, initargs=(_worker, "busy", True)) as pool:
        return list(pool.map(work, parts))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its idle threads spin and take cores from the networks."""
    global _holders
    with _lock:
        if not _holders:
            _limits.enter_context(_libraries().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
