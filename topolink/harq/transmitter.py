"""The transmitter: makes the bursts that its policy asks for, and keeps the record of the rounds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from topolink.messages import Burst, Feedback, Round, Setup
from topolink.sources.base import Source

from .adaptation import LinkAdapter
from .base import Allocation, Order, Repeat, Sounding
from .record import record
from .repetition import fixed_code

if TYPE_CHECKING:
    from topolink.components import Components


class Transmitter:
    def __init__(
        self,
        setup: Setup,
        components: "Components",
        source: Source,
        expect: Callable[[int], object] = lambda symbols: None,
    ) -> None:
        """Before it makes a burst, `expect` hears the symbols so far with it, and may refuse them."""
        self._link, self._expect, policy = LinkAdapter(setup, components, source), expect, components.policy
        self._script = fixed_code(self._link, policy) if components.codec.ratio else policy.bursts(self._link)
        self._order: Order | None = None
        self.rounds: list[Round] = []

    def next(self) -> Burst | None:
        """The next burst; None after an ACK, or when rounds or symbols have run out."""
        if (order := self._order if self.rounds else next(self._script)) is None:
            return None
        match order:
            case Sounding(pilots):
                self._burst = self._link.phy.sound(len(self.rounds), pilots)
            case Allocation():
                self._burst = self._flagged(self._make(order), order.complete)
            case Repeat(complete):
                self._expect(self._link.used + len(self._burst.symbols))
                self._burst = self._flagged(self._burst, complete)
        return self._link.phy.emit(self._burst)

    def hear(self, feedback: Feedback) -> Round:
        """Take the feedback on the last burst, and return that round's record."""
        link, uses = self._link, feedback.channel_uses - self._link.used
        link.used, link.rounds_done, self._order = feedback.channel_uses, link.rounds_done + 1, None
        if not feedback.ack and link.rounds_left:
            if feedback.failing_tiles:
                link.encoder.mend(feedback.failing_tiles)
            with suppress(StopIteration):
                self._order = (
                    Repeat(self._burst.frame.complete) if feedback.missed else self._script.send(feedback)
                )
            if isinstance(self._order, Repeat) and link.used + uses > link.budget:
                self._order = None
        ended = record(self._burst.frame, uses, feedback, link.settings.target_psnr)
        if not feedback.ack and self._order is None:
            ended = replace(ended, reason=f"{ended.reason}; {self._cause_of_end(uses, feedback)}")
        self.rounds.append(ended)
        return ended

    def _cause_of_end(self, last_uses: int, feedback: Feedback) -> str:
        link = self._link
        if link.settings.rounds == 1 and not feedback.bits_decoded:
            return "the channel was below the margin: raise margin_db or raise rounds"
        if link.budget - link.used < last_uses:
            return f"the symbols ran out: raise {'max_ratio' if link.judged else 'ratio'}"
        return "the codec has no more to send" if link.rounds_left else "the rounds ran out: raise rounds"

    def _make(self, allocation: Allocation) -> Burst:
        link = self._link
        digital = min(allocation.digital, link.room)
        count = min(allocation.analog, link.room - digital)
        self._expect(link.used + link.phy.cost(digital + count))
        analog = np.asarray(link.encoder.analog(count, allocation.snr_db) if count else [], np.complex64)
        if analog.shape != (count,) or not np.isfinite(analog).all():
            raise ValueError(
                f"the codec must give {count:,} finite symbols; it gave the shape {analog.shape}"
            )
        return link.phy.transmit(
            len(self.rounds), digital, analog, allocation.snr_db, link.budget - link.used
        )

    def _flagged(self, burst: Burst, complete: bool) -> Burst:
        return replace(burst, frame=replace(burst.frame, round_index=len(self.rounds), complete=complete))
