"""What the link needs of a source: the source itself at the transmitter, and a sink at the receiver."""

from typing import Any, ClassVar, Protocol


class Sink:
    """Turns what a decoder makes into what is delivered. This one changes nothing."""

    def read_preamble(self, message: bytes) -> bytes:
        """Take the source's `preamble` off the digital message, and return the rest."""
        return message

    def refine(self, decoded: Any) -> Any:
        """Apply what the receiver knows of the source, before the detector judges."""
        return decoded

    def rounding_loss_db(self, target_psnr: float) -> float:
        """How much of the detector's PSNR will be lost on delivery."""
        return 0.0

    def deliver(self, decoded: Any) -> Any:
        """The result; None if it is lost."""
        return decoded


class SourceInfo:
    """What the set-up says about a source. It is not charged as channel uses."""

    kind: ClassVar[str]
    ratio_limit: ClassVar[int]
    budget_limit: ClassVar[float] = float("inf")  # symbols
    has_psnr: ClassVar[bool]  # so that it can be judged, and watched round by round

    @property
    def shape(self) -> tuple[int, ...]:
        """What a decoder is told."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The source values that a ratio refers to."""
        raise NotImplementedError

    @property
    def longest_message(self) -> int:
        """The most bytes that any codec needs for it."""
        raise NotImplementedError

    @property
    def pixels(self) -> int:
        return 0

    @property
    def rows(self) -> tuple[int, ...]:
        """How many rows of each order a channel can remove or distort."""
        return ()

    def sink(self) -> Sink:
        return Sink()


class Source(Protocol):
    @property
    def info(self) -> SourceInfo: ...

    @property
    def payload(self) -> Any:
        """What a codec's encoder and a detector get."""

    @property
    def preamble(self) -> bytes:
        """Goes ahead of the codec's bits, and is counted."""

    def rounding_loss_db(self, target_psnr: float) -> float:
        """As the sink will reckon it."""
