"""Images over a noisy radio channel, with a learned joint source-channel codec and HARQ.

Names load on first use, so that importing the package costs nothing.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import tda
    from .api import Result, send
    from .simplicial.api import ComplexResult, send_complex

__all__ = ["ComplexResult", "Result", "send", "send_complex", "tda"]

# Both libraries report usage to their makers by default, and read these as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'topolink' has no attribute {name!r}")
    if name == "tda":
        return import_module(".tda", __name__)
    return getattr(import_module(".api" if name in ("Result", "send") else ".simplicial.api", __name__), name)
