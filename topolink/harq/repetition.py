"""One whole burst, again and again: Chase combining, plain ARQ, and the IK-HARQ of a fixed code."""

from topolink.messages import TooSmallBudget

from .adaptation import BRIEF_MARGIN_DB, LinkAdapter
from .base import Allocation, HarqPolicy, Repeat, Script

_COPIES = 3  # among which a fixed ratio is split
_RESERVE_DB = 0.6  # above the target, since a near miss costs a whole repeat


class Chase(HarqPolicy):
    def copies(self, rounds: int) -> int:
        return min(rounds, _COPIES)

    def bursts(self, link: LinkAdapter) -> Script:
        copies = 1 if link.judged else self.copies(link.settings.rounds)
        estimate = link.plan(link.profile.expected_snr_db, BRIEF_MARGIN_DB, _RESERVE_DB, copies)
        analog = link.first_analog(estimate, link.phy.room(link.budget // copies) - link.digital)
        first = Allocation(link.digital, analog, estimate.analog_snr_db)
        yield from _repeat(link, first, copies if self.combines else 1, link.settings.rounds)


class Arq(Chase):
    combines = False


def fixed_code(link: LinkAdapter, policy: HarqPolicy) -> Script:
    """A code of fixed length, as often as its decoder can use it. Only the receiver follows the policy."""
    estimate = link.plan(link.profile.expected_snr_db, BRIEF_MARGIN_DB)
    length = link.phy.cost(link.digital + link.encoding.analog)
    if length > link.budget:
        raise TooSmallBudget(f"one transmission takes {length:,} symbols, but the cap allows {link.budget:,}")
    most = min(link.settings.rounds, link.encoding.copies, link.budget // length)
    first = Allocation(link.digital, link.encoding.analog, estimate.analog_snr_db)
    yield from _repeat(link, first, most if policy.combines and not link.judged else 1, most)


def _repeat(link: LinkAdapter, first: Allocation, planned: int, most: int) -> Script:
    """Up to `most` copies, within the budget. A verdict is due once the `planned` ones have arrived."""
    yield Allocation(first.digital, first.analog, first.snr_db, complete=planned == 1)
    for copy in range(2, min(most, link.budget // link.used) + 1):
        yield Repeat(complete=copy >= planned)
