"""Images over a noisy radio channel, with a learned joint source-channel codec and HARQ.

Names load on first use, so that importing the package costs nothing.
"""

import os
import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topolink_evaluation.link.api import evaluate

    from . import tda
    from .air.api import listen, receive, transmit
    from .air.receiver import Reception
    from .air.transmitter import Transmission
    from .api import send
    from .codecs.trained import TrainedCodec
    from .complex_api import ComplexResult, send_complex
    from .messages import Round
    from .result import Result, Snapshot

__all__ = [
    "ComplexResult",
    "Reception",
    "Result",
    "Round",
    "Snapshot",
    "TrainedCodec",
    "Transmission",
    "evaluate",
    "listen",
    "receive",
    "send",
    "send_complex",
    "tda",
    "transmit",
]
_HOMES = {
    "ComplexResult": "topolink.complex_api:ComplexResult",
    "Reception": "topolink.air.receiver:Reception",
    "Result": "topolink.result:Result",
    "Round": "topolink.messages:Round",
    "Snapshot": "topolink.result:Snapshot",
    "TrainedCodec": "topolink.codecs.trained:TrainedCodec",
    "Transmission": "topolink.air.transmitter:Transmission",
    "evaluate": "topolink_evaluation.link.api:evaluate",
    "listen": "topolink.air.api:listen",
    "receive": "topolink.air.api:receive",
    "send": "topolink.api:send",
    "send_complex": "topolink.complex_api:send_complex",
    "tda": "topolink.tda:",
    "transmit": "topolink.air.api:transmit",
}

# Both libraries report usage to their makers by default, and read these as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topolink' has no attribute {name!r}")
    return pkgutil.resolve_name(_HOMES[name])
