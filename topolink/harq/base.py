"""What the link needs of a HARQ policy: from each feedback, what to send next."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from topolink.messages import Feedback

if TYPE_CHECKING:
    from .adaptation import LinkAdapter


@dataclass(frozen=True)
class Sounding:
    """A burst of pilots alone, which measures the SNR."""

    pilots: int


@dataclass(frozen=True)
class Allocation:
    """A burst of new symbols. Both counts are cut to what the budget still holds."""

    digital: int  # the next symbols of the digital message, parity included
    analog: int
    snr_db: int  # that the analog ones are scheduled for
    complete: bool = True  # all that was planned is then sent, and awaits a verdict


@dataclass(frozen=True)
class Repeat:
    """The last burst again."""

    complete: bool = True


type Order = Sounding | Allocation | Repeat
type Script = Generator[Order, Feedback]


class HarqPolicy:
    """Subclass this."""

    combines = True  # the receiver keeps earlier bursts

    def copies(self, rounds: int) -> int:
        """Into how many equal transmissions it splits a fixed ratio."""
        return 1

    def bursts(self, link: "LinkAdapter") -> Script:
        """Plan with `link`, then yield each burst, and get its feedback. An ACK or the last round ends it."""
        raise NotImplementedError
