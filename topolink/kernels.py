"""The decorator of every numba kernel.

Kernels are plain loops. Each numpy function or array expression in one adds tenths of a second to the
first run after installing, so those belong in its caller.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba.core import event

from . import threads

_NO_C_CALLERS: dict[str, Any] = {"no_cfunc_wrapper": True}  # less to compile


class _Notice(event.Listener):
    """numba tells its listeners only of what it does not find on disk."""

    def on_start(self, happened: event.Event) -> None:
        if happened.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
            _begin_compiling()

    def on_end(self, happened: event.Event) -> None:
        pass


@cache
def _begin_compiling() -> None:
    logging.getLogger(__name__).warning("topolink: compiling for this machine; later runs skip this")
    # numba compiles on one core, so a second process compiles the modem, which a transfer needs last.
    if threads.workers() > 1:
        command = [sys.executable, "-Pm", f"{__package__}.radio.modem.warm_up"]
        options = {
            "env": os.environ | {"OMP_NUM_THREADS": "1"},
            "stdin": subprocess.DEVNULL,
            "capture_output": True,
        }
        threading.Thread(target=subprocess.run, args=[command], kwargs=options, daemon=True).start()


event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` without the GIL. The machine code is kept on disk wherever numba finds a place for it."""
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(function, nogil=True, **_NO_C_CALLERS, **options)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
    return compiled


def plain(array: np.ndarray) -> np.ndarray:
    """Contiguous and read-only, so that a kernel is compiled once for whatever users pass."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
