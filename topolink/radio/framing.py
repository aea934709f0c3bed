"""Checks on a burst from an untrusted stream, made before anything is allocated for it."""

from collections.abc import Sequence

import numpy as np

from topolink.messages import Burst, Frame, Setup
from topolink.radio.link_estimate import ANALOG_RANGE_DB
from topolink.radio.modem import ORDERS
from topolink.radio.pilots import Layout

_LOUDEST = (
    1e6  # of a gain or a noise power: far above noise at the lowest SNR, and far below float32 overflow
)
_SPARE_BYTES = 4096


def check_burst(burst: Burst, setup: Setup, earlier: Sequence[Frame], used: int) -> None:
    """Raise a ValueError that names the first thing wrong."""
    frame, count, settings = burst.frame, len(burst.symbols), setup.settings
    profile = setup.profile
    layout = Layout.of(profile, frame.pilots)
    _require(
        frame.round_index == len(earlier), f"round {frame.round_index} came in place of round {len(earlier)}"
    )
    _require(len(earlier) < settings.rounds, f"there are more rounds than the {settings.rounds} agreed")
    _require(used + count <= setup.budget, f"it overruns the budget of {setup.budget:,} symbols")
    _require(2 <= frame.pilots < (layout.slot or count + 1), f"{frame.pilots} pilots do not fit")
    _require(min(frame.digital, frame.analog, frame.digital_start) >= 0, "a length is negative")
    expected = layout.length(frame.digital + frame.analog)
    _require(count == expected, f"it has {count:,} symbols where its frame says {expected:,}")
    _require(bool(np.isfinite(burst.symbols).all()), "its symbols are not all finite")

    _require(
        (burst.state is not None) == settings.perfect_csi,
        "channel state must come with perfect_csi, and only then",
    )
    if burst.state:
        slots = -(-count // profile.slot) if profile.fading else 1
        _require(
            len(burst.state.gains) in (slots, count) and _is_tame(burst.state.gains),
            f"it needs {slots:,} finite gains",
        )
        _require(0 < burst.state.noise_power < _LOUDEST, "its noise power is not plausible")
    check_frame(frame, setup, earlier, used)


def check_samples(burst: Burst, setup: Setup, earlier: Sequence[Frame]) -> None:
    """Of a waveform, whose frame is still to be found in them."""
    _require(
        len(earlier) < setup.settings.rounds, f"there are more rounds than the {setup.settings.rounds} agreed"
    )
    _require(len(burst.symbols) <= setup.longest_burst, f"it overruns the budget of {setup.budget:,} symbols")
    _require(bool(np.isfinite(burst.symbols).all()), "its symbols are not all finite")


def check_frame(frame: Frame, setup: Setup, earlier: Sequence[Frame], used: int) -> None:
    """Its message and its analog segment must follow from the earlier frames."""
    if frame.digital:
        _require(frame.order in ORDERS, f"the modem has no order {frame.order}")
        most = min(setup.source.longest_message, setup.budget * max(ORDERS) // 8) + _SPARE_BYTES
        _require(
            0 < frame.message_bytes <= most, f"a message of {frame.message_bytes:,} bytes is not plausible"
        )
        _require(frame.digital_start <= used, "its digital symbols leave a gap")
        same = all(
            (old.message_bytes, old.order) == (frame.message_bytes, frame.order)
            for old in earlier
            if old.digital
        )
        _require(same, "the message changed its length or order")
        first = not any(old.digital for old in earlier)
        _require(
            not first or frame.message_bytes <= frame.digital * frame.order + _SPARE_BYTES,
            "its message is far too long for its symbols",
        )
    if frame.analog:
        low, high = ANALOG_RANGE_DB
        _require(
            low - 10 <= frame.analog_snr_db <= high, f"no segment is scheduled for {frame.analog_snr_db} dB"
        )
        lengths = {old.analog_index: old.analog for old in earlier if old.analog}
        fits = frame.analog_index == len(lengths) or lengths.get(frame.analog_index) == frame.analog
        _require(fits, f"analog segment {frame.analog_index} is neither the next nor a repeat")


def _is_tame(values: np.ndarray) -> bool:
    return bool(abs(values.view(np.float32)).max(initial=0) < _LOUDEST)


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(f"bad burst: {complaint}")
