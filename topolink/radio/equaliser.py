"""Channel estimation and equalisation. Nothing here depends on the channel's overall gain or phase."""

import math
from dataclasses import dataclass

import numpy as np

from topolink.messages import Burst, ChannelState

from . import carrier, spreading
from .channel import per_symbol
from .goodness_of_fit import fits
from .pilots import Layout, sequence
from .profile import ChannelProfile
from .steady_gain import SteadyGain

_LEAST_POWER = 1e-12  # relative to the first burst's
_LOUDEST = 1e6  # likewise: far above any fade, and far below float32 overflow
_SCALE_PRIOR = 8  # a burst's scale is 1 give or take a quarter, as if from so many pilots at 0 dB
_LEAST_SCALE = 0.05
_SIGNIFICANT = 3  # standard errors by which fades must contradict the mean expected of them
_GAINS_SHOWN = 512


@dataclass(frozen=True)
class Equalised:
    """A burst's data symbols, freed of the gain. Each one's SNR is its `weight` over the noise power."""

    symbols: np.ndarray
    weight: np.ndarray
    gains: np.ndarray  # of the first slots, as the receiver takes them, in the channel's own scale


class Equaliser:
    """Estimates the gains of each burst, and one noise power for the whole transfer."""

    def __init__(self, profile: ChannelProfile, unit_power: bool = False) -> None:
        """`unit_power` says that the data has power 1 by itself, so that no burst was scaled."""
        self._profile, self._unit_power = profile, unit_power
        self._reference = float(profile.perfect_csi)  # the first burst's RMS, which all is divided by
        self._noise_energy = self._noise_samples = 0.0
        self._known_noise: float | None = None
        self._steady, self._fade_energy, self._fades = SteadyGain(), 0.0, 0
        self._offset, self._offset_known = 0.0, profile.fading or profile.perfect_csi  # of the carrier
        self._noise_fits = True  # until decoded symbols show errors that are not white Gaussian noise

    @property
    def noise_power(self) -> float:
        return max(self._known_noise or self._noise_energy / self._noise_samples, _LEAST_POWER)

    @property
    def snr_db(self) -> float:
        """Before fading."""
        return 10 * math.log10(self._signal_power() / self.noise_power)

    @property
    def channel_fits(self) -> bool:
        """Whether all so far agrees with the gains estimated, and white Gaussian noise."""
        return self._noise_fits and not self._steady.changes and not self._offset

    def equalise(self, burst: Burst) -> Equalised:
        received, count = self._levelled(burst.symbols), len(burst.symbols)
        layout = Layout.of(self._profile, burst.frame.pilots)
        is_pilot = layout.is_pilot(count)
        if burst.frame.digital and not self._offset_known:
            self._offset = self._offset or carrier.blind_offset(
                received[layout.pilots :][: burst.frame.digital]
            )
        received = carrier.turned_back(received, self._offset)
        if spreading.takes_pilots(self._profile, burst.frame):
            chosen = spreading.pilots_and_analog(burst.frame)
            received[chosen], _ = spreading.despread(received[chosen], np.ones(chosen.sum(), np.float32))
        pilots, discount = received[is_pilot].astype(np.complex128), 1.0
        known = sequence(layout.pilots, burst.frame.analog > 0)
        if burst.state:
            gains = self._given(burst.state, pilots, known, count)
        elif layout.slot:
            gains, discount = self._per_slot(received, pilots.reshape(-1, layout.pilots), known)
        else:
            gains = self._of_burst(
                received, pilots, known, scaled=burst.frame.analog > 0 and not self._unit_power
            )

        power = np.square(abs(gains))
        inverse = np.where(power > _LEAST_POWER, gains.conj() / np.maximum(power, _LEAST_POWER), 0)
        inverse, weight = (
            per_symbol(values, self._span(gains, count), count)[~is_pilot]
            for values in (inverse.astype(np.complex64), (power * discount).astype(np.float32))
        )
        shown = (gains[:_GAINS_SHOWN] * self._reference).astype(np.complex64)
        return Equalised(received[~is_pilot] * inverse, weight, shown)

    def confirm(self, data: Equalised, sent: np.ndarray) -> None:
        """A burst's first symbols, whose bits have been decoded, serve as further pilots."""
        heard, root = data.symbols[: len(sent)], np.sqrt(data.weight[: len(sent)])
        steady, energy = not (self._profile.fading or self._profile.perfect_csi), np.vdot(sent, sent).real
        if not self._offset_known:
            left = carrier.known_offset(heard, sent)
            self._offset, self._offset_known, heard = (
                self._offset + left,
                True,
                carrier.turned_back(heard, left),
            )
        miss = np.vdot(sent, heard) / energy if steady else 1  # by which the pilots missed the gain
        errors = (heard - miss * sent) * root
        self._noise_fits &= fits(
            errors, sent, root, self.noise_power, self._noise_samples or math.inf, steady
        )
        self._add_noise(errors, len(sent) - steady)
        if steady:
            self._steady.confirm(miss * data.gains[0] / self._reference, energy)

    def _levelled(self, symbols: np.ndarray) -> np.ndarray:
        self._reference = self._reference or math.sqrt(_energy(symbols) / len(symbols)) or 1.0
        if abs(symbols.view(np.float32)).max() > _LOUDEST * self._reference:
            raise ValueError("bad burst: its symbols are not of a plausible size")
        return symbols / np.float32(self._reference)

    def _given(self, state: ChannelState, pilots: np.ndarray, known: np.ndarray, count: int) -> np.ndarray:
        self._known_noise = state.noise_power
        known = known * per_symbol(state.gains, self._span(state.gains, count), len(pilots))
        return state.gains * self._scale(np.vdot(known, pilots).real, np.vdot(known, known).real)

    def _per_slot(
        self, received: np.ndarray, pilots: np.ndarray, known: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """MMSE gains from (slots, pilots), and the factor by which their error lowers the SNR."""
        gains, count = (pilots * known.conj()).mean(1), len(known)
        self._add_noise(pilots - gains[:, None] * known, pilots.size - len(gains))
        self._fade_energy += len(gains) * (_energy(received) / len(received) - self.noise_power)
        self._fades += len(gains)
        noise = self.noise_power / self._signal_power()
        return gains / (1 + noise / count), 1 / (1 + 1 / (count + noise))

    def _of_burst(
        self, received: np.ndarray, pilots: np.ndarray, known: np.ndarray, scaled: bool
    ) -> np.ndarray:
        mean = np.vdot(known, pilots) / len(pilots)
        self._add_noise(pilots - mean * known, len(pilots) - 1)
        self._steady.add(_energy(received), len(received), mean, len(pilots), scaled, self.noise_power)
        gain = math.sqrt(self._signal_power()) * self._steady.phase
        return np.array(
            [gain * self._scale((gain.conjugate() * mean * len(pilots)).real, abs(gain) ** 2 * len(pilots))]
        )

    def _scale(self, match: float, energy: float) -> float:
        """The factor that brought a burst to power 1, from its pilots' match with what the gain predicts."""
        prior = _SCALE_PRIOR * self.noise_power
        return 1.0 if self._unit_power else max((match + prior) / (energy + prior), _LEAST_SCALE)

    def _signal_power(self) -> float:
        if self._profile.perfect_csi:
            return 1.0
        if not self._profile.fading:
            return max(self._steady.power(self.noise_power, self._noise_samples), _LEAST_POWER)
        # A few fades say little about their mean, so what was expected stands until they contradict it.
        expected = self.noise_power * 10 ** (self._profile.expected_snr_db / 10)
        expected = self._reference**-2 if self._profile.unit_gain else expected
        found = max(self._fade_energy / self._fades, self.noise_power / 1000)
        ratio = (found + self.noise_power) / (expected + self.noise_power)  # a fade below the noise is unseen
        surprise = 2 * self._fades * (ratio - 1 - math.log(ratio))  # in squared standard errors
        return expected * (found / expected) ** max(0, 1 - _SIGNIFICANT**2 / max(surprise, 1))

    def _span(self, gains: np.ndarray, count: int) -> int:
        """The symbols that share each of a burst's gains."""
        return 1 if len(gains) == count else self._profile.slot if self._profile.fading else count

    def _add_noise(self, errors: np.ndarray, samples: float) -> None:
        self._noise_energy += _energy(errors)
        self._noise_samples += samples


def _energy(values: np.ndarray) -> float:
    return float(np.square(abs(values), dtype=np.float64).sum())
