"""What both ends assume about the channel."""

from dataclasses import dataclass

from topolink.settings import DEFAULT_SLOT, DEFAULT_SNR_DB, OFDM, SYMBOLS, Settings

from .link_estimate import LinkEstimate
from .ofdm.numerology import effective_snr_db

SHORTEST_ESTIMATED_SLOT = 8


@dataclass(frozen=True)
class ChannelProfile:
    fading: bool = False  # False: the gain is steady within a burst
    slot: int = DEFAULT_SLOT  # symbols that share one gain, under fading
    perfect_csi: bool = False
    expected_snr_db: float = DEFAULT_SNR_DB
    unit_gain: bool = True  # the fades have mean power 1, so the noise alone gives the SNR
    waveform: str = SYMBOLS
    spread: bool = False  # analog symbols are DFT-spread

    @classmethod
    def of(cls, settings: Settings, fading: bool, slot: int, unit_gain: bool) -> "ChannelProfile":
        if settings.waveform == OFDM:  # whose receiver takes any level, and so assumes no gain
            return cls(fading, slot, False, effective_snr_db(settings.expected_snr_db), False, OFDM)
        return cls(fading, slot, settings.perfect_csi, settings.expected_snr_db, unit_gain)

    def __post_init__(self) -> None:
        if self.estimates_fades and self.slot < SHORTEST_ESTIMATED_SLOT:
            raise ValueError(
                f"a slot of {self.slot} has no room for pilots: "
                f"use {SHORTEST_ESTIMATED_SLOT} symbols or more, or perfect_csi"
            )

    @property
    def estimates_fades(self) -> bool:
        return self.fading and not self.perfect_csi

    def estimate(
        self, snr_db: float | None = None, margin_db: float = 0.0, one_shot: bool = False
    ) -> LinkEstimate:
        """At an SNR that was measured, or else at the one expected."""
        return LinkEstimate(
            self.expected_snr_db if snr_db is None else snr_db, self.fading, margin_db, self.slot, one_shot
        )
