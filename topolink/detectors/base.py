"""What the link needs of a detector: does the picture meet its target?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from topolink.codecs.base import Codec, EncodingPlan, Reconstruction
from topolink.messages import Estimate

if TYPE_CHECKING:
    from topolink.models import Model


@dataclass(frozen=True)
class Context:
    """What a detector is built for."""

    target_psnr: float
    codec: Codec
    model: "Model"
    original: np.ndarray | None  # only where both ends share a process, and only for an oracle


@dataclass(frozen=True)
class Arrival:
    """What the receiver knows of all that has arrived."""

    reconstruction: Reconstruction
    snr_db: float  # as measured
    channel_uses: int
    analog: int  # how many of them were analog symbols
    segments: int  # and in how many bursts
    channel_fits: bool = True  # False if it is more than a gain and white noise, so no error model holds


class Detector:
    """Subclass this. `side_info` runs at the transmitter, and the other two at the receiver."""

    needs_original = False  # so it cannot run in a service
    keeps_features = False  # `keep_features` is on unless the user says otherwise

    @classmethod
    def suits(cls, codec: Codec) -> bool:
        """Whether the codec offers what this detector needs."""
        return True

    @classmethod
    def build(cls, context: Context) -> "Detector":
        """Called for each transfer, if the class and not an instance was chosen."""
        return cls()

    def side_info(self, image: np.ndarray, plan: EncodingPlan, capacity_bytes: int) -> bytes:
        """Quality side information. It goes ahead of the codec's bits, and is counted.

        Args:
            image: (H, W, 3) uint8, the original.
            plan: What the codec will send.
            capacity_bytes: What the whole transfer could carry as bits, to size it by.
        """
        return b""

    def side_info_size(self, message: bytes) -> int:
        """The length in bytes of the side information that `message` starts with."""
        return 0

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        """The picture's PSNR in dB, with an interval. The receiver ACKs if its lower end meets the target."""
        raise NotImplementedError


class Blind(Detector):
    """A function from the (H, W, 3) uint8 picture received to its PSNR in dB."""

    def __init__(self, function: Callable[[np.ndarray], float]) -> None:
        self._function = function

    def judge(self, side_info: bytes, arrival: Arrival) -> Estimate:
        return Estimate.exactly(float(self._function(arrival.reconstruction.image)))
