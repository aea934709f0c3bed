"""What a user asks of a transfer, split by who may know it."""

import math
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral, Real

from . import limits

CHANNELS = ("awgn", "rayleigh", "rayleigh-levelled")  # levelled: the SNR holds after fading
CODECS = ("default", "analog", "digital", "paper")
COMPLEX_CODEC = "simplicial"  # the payload is a complex, not an image
# The first of each is the default.
RATELESS_DETECTORS = ("network", "no-tda", "tda", "sketch", "snr", "oracle")
PAPER_DETECTORS = ("sketch", "tda-recovery", "tda", "sim32", "oracle")
DETECTORS = tuple(dict.fromkeys(RATELESS_DETECTORS + PAPER_DETECTORS))
HARQ_SCHEMES = ("incremental", "chase", "arq")
DEFAULT_SNR_DB = 10.0
DEFAULT_TARGET_PSNR = 32.0
DEFAULT_ROUNDS = 12
DEFAULT_SLOT = 4096
DEFAULT_USES_PER_SIMPLEX = 5
PAPER_COPIES = 3
_SHORTEST_ESTIMATED_SLOT = 8


@dataclass(frozen=True)
class Weather:
    """What only the channel may know."""

    snr_db: float = DEFAULT_SNR_DB
    seed: int = field(default_factory=lambda: secrets.randbits(32))
    missing: float = 0.0  # share of a complex's rows
    distorted: float = 0.0

    def __post_init__(self) -> None:
        _check_number("snr_db", self.snr_db, *limits.SNR_RANGE_DB)
        _check_whole("seed", self.seed, 0, 2**64 - 1)
        _check_number("missing", self.missing, 0, 1)
        _check_number("distorted", self.distorted, 0, 1)
        if self.missing + self.distorted > 1:
            raise ValueError("missing and distorted are shares of the rows, and must add up to at most 1")


@dataclass(frozen=True)
class Settings:
    """What both ends know. An image has a `ratio` or a `target_psnr`; only a fixed code may have both."""

    ratio: float | None = None
    target_psnr: float | None = None
    max_ratio: float | None = None
    rounds: int = DEFAULT_ROUNDS
    expected_snr_db: float = DEFAULT_SNR_DB
    channel: str = "awgn"
    slot: int = DEFAULT_SLOT
    perfect_csi: bool = False
    codec: str = "default"
    detector: str | None = None
    harq: str = "incremental"

    def __post_init__(self) -> None:
        if self.ratio is not None and self.target_psnr is not None and not self.fixed_code:
            raise ValueError("give ratio or target_psnr, not both; max_ratio caps a target_psnr")
        if self.ratio is not None and self.max_ratio is not None and not self.fixed_code:
            raise ValueError("max_ratio caps a target_psnr; ratio is already a cap")
        if self.for_complex and (self.target_psnr is not None or self.max_ratio is not None):
            raise ValueError("a complex has no PSNR: give ratio, not target_psnr or max_ratio")
        judged = self.ratio is None or (self.fixed_code and self.detector is not None)
        if judged and self.target_psnr is None and not self.for_complex:
            object.__setattr__(self, "target_psnr", DEFAULT_TARGET_PSNR)
        if self.detector is None and self.target_psnr is not None:
            object.__setattr__(self, "detector", self.detectors[0])
        for name in ("ratio", "max_ratio"):
            if (ratio := getattr(self, name)) is not None:
                object.__setattr__(self, name, _parse_ratio(name, ratio, self.ratio_limit))
        if self.target_psnr is not None:
            _check_number("target_psnr", self.target_psnr, *limits.TARGET_RANGE_DB)
        _check_number("expected_snr_db", self.expected_snr_db, *limits.SNR_RANGE_DB)
        _check_whole("rounds", self.rounds, 1, limits.MAX_ROUNDS)
        _check_whole("slot", self.slot, 1, limits.MAX_BURST_SYMBOLS)
        _check_choice("channel", self.channel, CHANNELS)
        if not self.for_complex:
            _check_choice("codec", self.codec, CODECS)
        if self.detector is not None:
            _check_choice(f"with the codec {self.codec}, detector", self.detector, self.detectors)
        _check_choice("harq", self.harq, HARQ_SCHEMES)
        if self.estimates_fades and self.slot < _SHORTEST_ESTIMATED_SLOT:
            raise ValueError(
                f"a slot of {self.slot} has no room for pilots: "
                f"use {_SHORTEST_ESTIMATED_SLOT} symbols or more, or perfect_csi"
            )

    @property
    def for_complex(self) -> bool:
        return self.codec == COMPLEX_CODEC

    @property
    def ratio_limit(self) -> int:
        return limits.MAX_USES_PER_SIMPLEX if self.for_complex else limits.MAX_RATIO

    @property
    def fixed_code(self) -> bool:
        """The ratio is one transmission's payload, and a NAK brings that payload again."""
        return self.codec == "paper"

    @property
    def model_kind(self) -> str:
        return "complex" if self.for_complex else "paper" if self.fixed_code else "default"

    @property
    def detectors(self) -> tuple[str, ...]:
        return PAPER_DETECTORS if self.fixed_code else RATELESS_DETECTORS

    @property
    def fading(self) -> bool:
        return self.channel != "awgn"

    @property
    def estimates_fades(self) -> bool:
        return self.fading and not self.perfect_csi


def split_options(
    snr_db: float = DEFAULT_SNR_DB,
    seed: int | None = None,
    missing: float = 0,
    distorted: float = 0,
    **options: object,
) -> tuple[Settings, Weather]:
    """Sort a user's options between the ends and the channel; those that are None take their defaults."""
    weather = Weather(snr_db, Weather().seed if seed is None else seed, missing, distorted)
    given = {name: value for name, value in options.items() if value is not None}
    return Settings(**{"expected_snr_db": snr_db} | given), weather  # type: ignore[arg-type]


def _parse_ratio(name: str, value: float | str, most: int) -> float:
    try:
        top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
        ratio = float(top) / float(bottom or 1)
    except (ValueError, TypeError, ZeroDivisionError):
        ratio = math.nan
    if not 0 < ratio <= most:
        raise ValueError(f"{name} must be above 0 and at most {most:,}, like 1/16 or 0.05, got {value!r}")
    return ratio


def format_ratio(ratio: float) -> str:
    """As a fraction if it is a simple one, else as 1/n to three digits."""
    fraction = Fraction(ratio).limit_denominator(200)
    if math.isclose(fraction, ratio):
        return str(fraction)
    return f"1/{1 / ratio:.{3 + (ratio < 1e-3) * 6}g}" if ratio < 0.5 else f"{ratio:.2f}"


def _check_number(name: str, value: float, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, got {value!r}")


def _check_whole(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, got {value!r}")


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
