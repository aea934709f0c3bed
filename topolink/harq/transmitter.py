"""The transmitter: plans a payload, then answers each feedback with the next burst."""

import math
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

import numpy as np

from topolink.codecs.base import Goal
from topolink.images.scale import Scale
from topolink.messages import Burst, Feedback, Frame, Round, Setup
from topolink.radio.modem import Modulator
from topolink.radio.outlook import Outlook
from topolink.radio.pilots import Layout, assemble

from .kit import Kit
from .record import record

Script = Generator[Burst, Feedback, None]

_SOUND_FROM_SYMBOLS = 2000
_COPIES = 3  # chase and arq split a fixed ratio among this many
_BLIND_MARGIN_DB, _BLIND_FADING_MARGIN_DB = 8.0, 13.0  # protection of bits that cannot be mended
_BRIEF_MARGIN_DB = 1.0  # and of bits that can be mended only once, or only by a whole repeat
# How far above the target a first burst aims: if it can be topped up, only repeated, or is the last chance.
_AIM_DB, _REPEAT_AIM_DB, _LAST_AIM_DB = 0.15, 0.6, 1.0
_FADING_AIM_DB = -0.2  # lower, since lucky fades would waste more
_WITNESS_BYTES = 26  # of the shortest witness


class Transmitter:
    def __init__(
        self,
        setup: Setup,
        kit: Kit,
        payload: Any,
        scale: Scale | None = None,
        expect: Callable[[int], object] = lambda symbols: None,
    ) -> None:
        """Before it makes a burst, `expect` hears the symbols so far with it, and may refuse them."""
        self._expect = expect
        self._setup, self._settings, self._budget = setup, setup.settings, setup.budget
        self._payload, self._detector, self._encoder = payload, kit.detector, kit.codec.encoder(payload)
        self._exact, target = kit.codec.exact, self._settings.target_psnr
        self._scale_bits = scale.pack() if scale else b""
        self._rounding_loss_db = scale.rounding_loss_db(target) if scale and target else 0.0
        self._used = self._digital_sent = self._stretches = 0
        rateless = self._incremental if self._settings.harq == "incremental" else self._repeating
        self._script = self._fixed() if self._settings.fixed_code else rateless()
        self._feedback: Feedback | None = None
        self.rounds: list[Round] = []

    def next(self) -> Burst | None:
        """The next burst; None after an ACK, or when rounds or symbols have run out."""
        if self.rounds and (self.rounds[-1].ack or not self._rounds_left):
            return None
        try:
            burst = self._script.send(self._feedback) if self._feedback else next(self._script)
        except StopIteration:
            return None
        self._frame = burst.frame
        return burst

    def hear(self, feedback: Feedback) -> Round:
        """Take the feedback on the last burst, and return that round's record."""
        uses, self._used, self._feedback = feedback.channel_uses - self._used, feedback.channel_uses, feedback
        self.rounds.append(record(self._frame, uses, feedback, self._settings.target_psnr))
        return self.rounds[-1]

    def close(self) -> None:
        """The script and the transmitter hold each other, and so a large image's arrays, until this."""
        self._script.close()

    @property
    def _rounds_left(self) -> int:
        return self._settings.rounds - len(self.rounds)

    def _incremental(self) -> Script:
        """Sound the channel; send the bits; then parity and analog symbols."""
        outlook = self._plan(self._settings.expected_snr_db, self._budget)
        planned = outlook.symbols_for(len(self._message)) + self._draft.analog
        # Under fading, parity takes the rounds that a sounding would need, unless symbols are scarce.
        worthwhile = planned > self._budget / 3 or not self._settings.fading
        if worthwhile and planned >= _SOUND_FROM_SYMBOLS and self._rounds_left >= 3 + bool(self._detector):
            pilots = self._layout(planned).pilots * 3 // 2
            layout = Layout.of(
                self._settings,
                min(pilots, self._settings.slot // 2) if self._settings.estimates_fades else pilots,
            )
            feedback = yield Burst(Frame(0, layout.pilots), assemble(np.zeros(0, np.complex64), layout))
            error_db = 0.02 if self._settings.perfect_csi else 4.34 / math.sqrt(layout.pilots)
            if abs(feedback.snr_db - outlook.snr_db) > 2.5 * error_db:
                outlook = self._plan(feedback.snr_db - error_db / 2, self._budget - self._used)

        digital, owed = outlook.symbols_for(len(self._message)), self._draft.analog > 0
        if self._rounds_left == 1:
            yield self._send(
                digital, self._first_analog(outlook, self._room() - digital) if owed else 0, outlook
            )
            return
        feedback = yield self._send(min(digital, self._room()), 0, outlook, complete=not owed)
        while (room := self._room()) > 0:
            outlook, last = self._outlook(feedback.snr_db), self._rounds_left == 1
            parity = min(room, feedback.parity_wanted * (2 if last else 1))
            analog = 0
            if owed:
                analog = self._first_analog(outlook, room - parity)
                if parity and not last and 4 * parity + analog > room:  # the bits may need these symbols
                    analog = 0
                owed = bool(parity and not analog)
            elif feedback.estimate:
                analog = self._top_up(feedback.estimate.low_db, outlook, room)
            if not parity and not analog and (feedback.estimate or not self._detector):
                return
            feedback = yield self._send(parity if parity or analog else 1, analog, outlook, complete=not owed)

    def _repeating(self) -> Script:
        """One whole burst, again and again."""
        copies = 1 if self._detector else min(self._settings.rounds, _COPIES)
        outlook = self._plan(self._settings.expected_snr_db, self._budget // copies, copies)
        digital = outlook.symbols_for(len(self._message))
        room = self._layout(self._budget // copies).room(self._budget // copies)
        burst = self._send(
            digital, self._first_analog(outlook, room - digital) if self._draft.analog else 0, outlook
        )
        yield from self._repeat(burst, copies, self._budget // len(burst.symbols))

    def _fixed(self) -> Script:
        """IK-HARQ: a fixed code, as often as its decoder has room for."""
        outlook = self._plan(self._settings.expected_snr_db, self._budget)
        digital, analog = outlook.symbols_for(len(self._message)), self._draft.analog
        length = self._layout(digital + analog).length(digital + analog)
        if length > self._budget:
            raise ValueError(
                f"one transmission takes {length:,} symbols, but the cap allows {self._budget:,}"
            )
        most = min(self._settings.rounds, self._draft.copies, self._budget // length)
        yield from self._repeat(self._send(digital, analog, outlook), 1 if self._detector else most, most)

    def _repeat(self, burst: Burst, planned: int, most: int) -> Script:
        """Up to `most` copies. A verdict is due once the `planned` ones have arrived."""
        while len(self.rounds) < most:
            complete = len(self.rounds) + 1 >= planned or self._settings.harq == "arq"
            yield replace(burst, frame=replace(burst.frame, round_index=len(self.rounds), complete=complete))

    def _plan(self, snr_db: float, symbols: int, copies: int = 1) -> Outlook:
        """Draft the message. Protection gives way if the bits do not fit; if they still do not, refuse."""
        settings = self._settings
        mendable = settings.rounds > 1
        margin_db = _BRIEF_MARGIN_DB * (
            (self._rounds_left == 2 and not self.rounds)
            or settings.harq != "incremental"
            or settings.fixed_code
        )
        if not mendable:
            margin_db = _BLIND_FADING_MARGIN_DB if settings.fading and settings.slot > 1 else _BLIND_MARGIN_DB
        aim_db = None if settings.target_psnr is None else settings.target_psnr + self._aim_db()
        for protection_db in dict.fromkeys((margin_db, margin_db / 2, 0)):
            outlook = replace(self._outlook(snr_db), margin_db=protection_db)
            reserved = outlook.symbols_for(_WITNESS_BYTES) if self._detector else 0
            reserved += outlook.symbols_for(len(self._scale_bits)) if self._scale_bits else 0
            room = Layout.suited(settings, symbols).room(symbols)
            self._draft = draft = self._encoder.plan(outlook, Goal(max(1, room - reserved), aim_db, mendable))
            witness = b""
            if self._detector:
                capacity = len(draft.bits) + outlook.bytes_in(draft.analog)
                witness = self._detector.witness(self._payload, draft, capacity)
            self._message = self._scale_bits + witness + draft.bits
            digital = outlook.symbols_for(len(self._message))
            if digital <= room * (0.6 if protection_db and draft.analog else 1):
                break
        if digital > room and not self.rounds:
            least = (Layout.suited(settings, digital).length(digital) + 1) * copies / self._setup.size
            raise ValueError(
                f"a budget of {self._budget:,} symbols is too small for the header of a "
                f"{self._setup.described} at {snr_db:g} dB: {self._setup.advice(1.02 * least)}"
            )
        self._order = outlook.order
        if self._message:
            self._modulator = Modulator(self._message, outlook.order)
        return outlook

    def _aim_db(self) -> float:
        return self._rounding_loss_db + self._reserve_db()

    def _reserve_db(self) -> float:
        if self._exact:
            return 0.0
        if self._rounds_left == 1 or self._settings.rounds == 2:
            return _LAST_AIM_DB
        if self._settings.harq != "incremental":
            return _REPEAT_AIM_DB
        return _FADING_AIM_DB if self._settings.fading else _AIM_DB

    def _first_analog(self, outlook: Outlook, room: int) -> int:
        if self._settings.target_psnr is None or room <= 0:
            return max(0, room)
        return self._encoder.symbols_for(self._settings.target_psnr + self._aim_db(), outlook, room)

    def _top_up(self, low_db: float, outlook: Outlook, room: int) -> int:
        """Analog symbols that close the gap to the target, with a reserve that grows at each further NAK."""
        gap_db = min((self._settings.target_psnr or 0) - low_db, 10)
        reserve_db = _LAST_AIM_DB if self._rounds_left == 1 else 0.04 * 2 ** max(0, self._stretches - 1)
        stretch = 1.45 if self._settings.fading else 1.2  # the networks add less to late symbols
        wanted = self._encoder.symbols_for(
            self._encoder.forecast_db() + stretch * gap_db + reserve_db, outlook, room
        )
        return wanted and min(room, max(wanted, self._used // 200, 4))

    def _send(self, digital: int, analog: int, outlook: Outlook, complete: bool = True) -> Burst:
        room, layout = self._room(), self._layout(digital + analog)
        digital = min(digital, room)
        analog = min(analog, room - digital)
        if layout.length(digital + analog) > self._budget - self._used:
            layout = self._layout(self._budget - self._used)
        self._expect(self._used + layout.length(digital + analog))
        frame = Frame(
            len(self.rounds),
            layout.pilots,
            len(self._message),
            self._order,
            self._digital_sent,
            digital,
            self._stretches,
            outlook.analog_snr_db,
            analog,
            complete,
        )
        parts = [self._modulator.symbols(self._digital_sent, digital)] if digital else []
        parts += [self._encoder.analog(analog, outlook.analog_snr_db)] if analog else []
        self._digital_sent, self._stretches = self._digital_sent + digital, self._stretches + (analog > 0)
        return Burst(frame, assemble(np.concatenate(parts), layout))

    def _outlook(self, snr_db: float) -> Outlook:
        return Outlook(snr_db, self._settings.fading, slot=self._settings.slot)

    def _layout(self, length: int) -> Layout:
        return Layout.suited(self._settings, length, self._draft.pilot_boost)

    def _room(self) -> int:
        """Data symbols that the budget still has room for in one burst."""
        return self._layout(self._budget - self._used).room(self._budget - self._used)
