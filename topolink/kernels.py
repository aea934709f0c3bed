"""The decorator of every numba kernel.

Kernels are plain loops. Each numpy function or array expression in one adds tenths of a second to the
first run after installing, so those belong in its caller.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np

_NO_C_CALLERS: dict[str, Any] = {"no_cfunc_wrapper": True}  # less to compile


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
