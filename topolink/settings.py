"""The options of a transfer, split by who may know them. Every interface takes its list from here."""

import math
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from . import limits, parts

PICTURE, COMPLEX = "picture", "complex"  # the kinds of source
COMPLEX_CODEC = "simplicial"
OFF = "off"
SYMBOLS, OFDM = WAVEFORMS = "symbols", "ofdm"
DEFAULT_SNR_DB = 10.0
DEFAULT_TARGET_PSNR = 32.0
DEFAULT_ROUNDS = 12
DEFAULT_SLOT = 4096


@dataclass(frozen=True)
class Option:
    """How an interface presents a field."""

    name: str
    written_as: type  # on a command line or in a query
    default: Any  # None leaves it to the link
    help: str
    metavar: str | None
    sources: tuple[str, ...]


def _option(
    written_as: type,
    shown: Any,
    help: str,
    metavar: str | None = None,
    only: str | None = None,
    **default: Any,
) -> Any:
    """A field whose default is the one `shown`, unless `default` gives it another."""
    about = (written_as, shown, help, metavar, (only,) if only else (PICTURE, COMPLEX))
    return field(**default or {"default": shown}, metadata={"option": about})


def _names(registry: parts.Registry) -> str:
    return ", ".join(name for name in registry.built_in if name != COMPLEX_CODEC) + ", or MODULE:NAME"


@dataclass(frozen=True)
class Weather:
    """What only the channel may know."""

    snr_db: float = _option(float, DEFAULT_SNR_DB, "Es/N0 per complex symbol, before fading.", "DB")
    seed: int = _option(
        int, None, "Seeds the channel; by default random.", default_factory=lambda: secrets.randbits(32)
    )
    missing: float = _option(float, 0.0, "The share of rows that the channel removes.", "0.5", COMPLEX)
    distorted: float = _option(float, 0.0, "The share of rows that it swaps for noise.", "0.5", COMPLEX)

    def __post_init__(self) -> None:
        check_number("snr_db", self.snr_db, *limits.SNR_RANGE_DB)
        _check_whole("seed", self.seed, 0, 2**64 - 1)
        check_number("missing", self.missing, 0, 1)
        check_number("distorted", self.distorted, 0, 1)
        if self.missing + self.distorted > 1:
            raise ValueError("missing and distorted are shares of the rows, and must add up to at most 1")


@dataclass(frozen=True)
class Settings:
    """What both ends know. A part is given by its name or, in one process, as itself."""

    ratio: float | None = _option(
        str, None, "A budget for all rounds: channel uses / (3 H W), or per simplex of a complex.", "1/16"
    )
    target_psnr: float | None = _option(
        float, None, "Send until the receiver is confident of this PSNR; 32 without a ratio.", "DB", PICTURE
    )
    keep_features: float | str | None = _option(
        str,
        None,
        "The most feature distance that an ACK allows, or off; by default 5 times the target's RMS error.",
        "LEVELS",
        PICTURE,
    )
    max_ratio: float | None = _option(
        str, None, "The cap on a target; by default 1, or 1.25 if features are kept.", "1", PICTURE
    )
    rounds: int = _option(int, DEFAULT_ROUNDS, "The most rounds; 1 means no feedback.")
    expected_snr_db: float = _option(
        float,
        None,
        "The SNR that the transmitter plans for; by default the true one.",
        "DB",
        default=DEFAULT_SNR_DB,
    )
    margin_db: float | None = _option(
        float, None, "How far below the expected SNR the bits must still decode; by default automatic.", "DB"
    )
    channel: Any = _option(
        str,
        "awgn",
        f"The channel: {_names(parts.CHANNELS)}. They combine: 'clip(1.5)+rician(k_db=6)'.",
        "NAME",
    )
    slot: int | None = _option(
        int, None, f"Symbols that share one gain under fading; by default {DEFAULT_SLOT}, or the channel's."
    )
    perfect_csi: bool = _option(bool, False, "Hand the receiver the true gains and noise power.")
    codec: Any = _option(str, "default", f"The codec: {_names(parts.CODECS)}.", "NAME", PICTURE)
    detector: Any = _option(
        str,
        None,
        f"What judges the picture: {_names(parts.DETECTORS)}; by default the codec's.",
        "NAME",
        PICTURE,
    )
    harq: Any = _option(str, "incremental", f"What follows a NAK: {_names(parts.POLICIES)}.", "NAME")
    waveform: str = _option(
        str,
        SYMBOLS,
        "symbols, or ofdm: samples with a preamble and a coded header, all counted.",
        "NAME",
        PICTURE,
    )

    def __post_init__(self) -> None:
        for name in ("ratio", "max_ratio"):
            if (ratio := getattr(self, name)) is not None:
                object.__setattr__(self, name, parse_ratio(name, ratio))
        if self.target_psnr is not None:
            check_number("target_psnr", self.target_psnr, *limits.TARGET_RANGE_DB)
        if self.keep_features is not None:
            object.__setattr__(self, "keep_features", _parse_levels(self.keep_features))
        if self.margin_db is not None:
            check_number("margin_db", self.margin_db, 0, limits.MAX_MARGIN_DB)
        if self.slot is not None:
            _check_whole("slot", self.slot, 1, limits.MAX_BURST_SYMBOLS)
        if self.waveform not in WAVEFORMS:
            raise ValueError(f"waveform must be one of {', '.join(WAVEFORMS)}, got {self.waveform!r}")
        if self.waveform == OFDM and self.perfect_csi:
            raise ValueError("perfect_csi goes with the waveform symbols; ofdm estimates the channel")
        check_number("expected_snr_db", self.expected_snr_db, *limits.SNR_RANGE_DB)
        _check_whole("rounds", self.rounds, 1, limits.MAX_ROUNDS)

    def named(self) -> "Settings":
        """With each part as its name, for a report or the wire."""
        chosen: dict[str, Any] = {kind: getattr(self, kind) for kind in parts.REGISTRIES}
        names: dict[str, Any] = {
            kind: parts.name_of(part) for kind, part in chosen.items() if part is not None
        }
        return replace(self, **names)


def options_for(source: str) -> list[Option]:
    """The options that apply to a kind of source."""
    every = (Option(each.name, *each.metadata["option"]) for each in (*fields(Weather), *fields(Settings)))
    return [option for option in every if source in option.sources]


def split_options(**options: Any) -> tuple[Settings, Weather]:
    """Sort a user's options between the ends and the channel; those that are None take their defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    weather = Weather(**{each.name: given.pop(each.name) for each in fields(Weather) if each.name in given})
    given.setdefault("expected_snr_db", weather.snr_db)
    return Settings(**given), weather


def parse_ratio(name: str, value: float | str) -> float:
    try:
        top, slash, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
        ratio = float(top) / float(bottom if slash else 1)
    except (ValueError, TypeError, ZeroDivisionError):
        ratio = math.nan
    if not 0 < ratio < math.inf:
        raise ValueError(f"{name} must be a number above 0, like 1/16 or 0.05, got {value!r}")
    return ratio


def _parse_levels(value: float | str) -> float | str:
    if value == OFF:
        return OFF
    low, high = limits.FEATURE_RANGE
    with suppress(ValueError, TypeError):
        if low <= float(value) <= high:
            return float(value)
    raise ValueError(f"keep_features must be {OFF} or a number from {low} to {high}, got {value!r}")


def format_ratio(ratio: float) -> str:
    """As a fraction if it is a simple one, else as 1/n to three digits."""
    fraction = Fraction(ratio).limit_denominator(200)
    if math.isclose(fraction, ratio):
        return str(fraction)
    return f"1/{float(f'{1 / ratio:.3g}'):.12g}" if ratio < 0.5 else f"{ratio:.2f}"


def check_number(name: str, value: float, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, got {value!r}")


def _check_whole(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, got {value!r}")
