"""Incremental redundancy: a sounding, the bits, then parity and the most useful analog symbols."""

import math
from collections.abc import Generator

from topolink.messages import Feedback
from topolink.radio.link_estimate import LinkEstimate

from .adaptation import BRIEF_MARGIN_DB, LinkAdapter
from .base import Allocation, HarqPolicy, Script, Sounding

_RESERVE_DB, _FADING_RESERVE_DB = 0.15, -0.2  # above the target; lucky fades would waste more
_SOUND_FROM_SYMBOLS = 2000  # a smaller transfer gains less than the pilots cost
_SOUNDING_BOOST = 1.5  # times the pilots of a burst
_SIGNIFICANT = 2.5  # standard errors by which a sounding must differ, for a new plan
_KNOWN_SNR_ERROR_DB = 0.02
_PARITY_HEADROOM = 4  # analog symbols wait while the bits may need so many times their parity


class Incremental(HarqPolicy):
    def bursts(self, link: LinkAdapter) -> Script:
        estimate = yield from _plan(link)
        owed, segments = link.encoding.analog > 0, 0  # the first analog symbols are still to be sent
        if link.rounds_left == 1:
            analog = link.first_analog(estimate, link.room - link.digital)
            yield Allocation(link.digital, analog, estimate.analog_snr_db)
            return
        feedback = Feedback(False, estimate.snr_db)
        if link.digital:
            feedback = yield Allocation(link.digital, 0, estimate.analog_snr_db, complete=not owed)
        while (room := link.room) > 0:
            estimate, last = link.profile.estimate(feedback.snr_db), link.rounds_left == 1
            parity, analog = min(room, feedback.parity_wanted * (2 if last else 1)), 0
            if owed:
                analog = link.first_analog(estimate, room - parity)
                if parity and not last and _PARITY_HEADROOM * parity + analog > room:
                    analog = 0
                owed = bool(parity and not analog)
            elif feedback.estimate:
                analog = link.top_up(feedback.estimate.low_db, estimate, room, segments)
            if not parity and not analog and (feedback.estimate or not link.judged):
                return
            segments += analog > 0
            digital = parity if parity or analog else 1  # one symbol asks for the verdict on the bits alone
            feedback = yield Allocation(digital, analog, estimate.analog_snr_db, complete=not owed)


def _plan(link: LinkAdapter) -> Generator[Sounding, Feedback, LinkEstimate]:
    """Plan for the SNR expected, and again if a sounding finds another."""
    profile = link.profile
    reserve_db = _FADING_RESERVE_DB if profile.fading else _RESERVE_DB
    estimate = link.plan(profile.expected_snr_db, BRIEF_MARGIN_DB * (link.rounds_left == 2), reserve_db)
    planned = link.digital + link.encoding.analog
    # Under fading, parity takes the rounds that a sounding would need, unless symbols are scarce. And one
    # fade tells nothing of the SNR, unless the mean gain is known.
    worthwhile = not profile.fading or (profile.unit_gain and planned > link.budget / 3)
    if not worthwhile or planned < _SOUND_FROM_SYMBOLS or link.rounds_left < 3 + link.judged:
        return estimate
    pilots = int(link.phy.layout(planned).pilots * _SOUNDING_BOOST)
    pilots = min(pilots, profile.slot // 2) if profile.estimates_fades else pilots
    feedback = yield Sounding(pilots)
    variance = (
        1 + 2 * (not profile.fading) / 10 ** (feedback.snr_db / 10)
    ) / pilots  # the noise's, the gain's
    error_db = _KNOWN_SNR_ERROR_DB if profile.perfect_csi else 10 * math.log10(1 + math.sqrt(variance))
    if abs(feedback.snr_db - estimate.snr_db) <= _SIGNIFICANT * error_db:
        return estimate
    return link.plan(feedback.snr_db - error_db / 2, 0, reserve_db)
