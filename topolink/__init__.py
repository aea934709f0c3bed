"""Images over a noisy radio channel, with a learned joint source-channel codec and HARQ.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import tda
    from .api import Result, send

__all__ = ["Result", "send", "tda"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'topolink' has no attribute {name!r}")
    return (
        import_module(".tda", __name__) if name == "tda" else getattr(import_module(".api", __name__), name)
    )
