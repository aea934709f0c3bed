"""The complex gain of a channel that is steady within a burst, pooled over bursts for as long as it holds."""

import math

_SIGNIFICANT = 3.5  # standard errors by which a burst must differ to show a new gain
_SCALE_SPREAD = 0.3  # of the pilots' power, in a burst that was scaled to power 1
_POWER_TOLERANCE = 0.003  # by which a burst's power may miss 1


class SteadyGain:
    _energy: float  # of all that was received
    _symbols: int
    _scaled: bool  # some of the pilots were scaled with their burst
    _correlation: complex  # with the pilots and the decoded symbols
    _known: float  # their energy as sent

    def __init__(self) -> None:
        self.changes = False  # the gain has once changed between bursts, so nothing is pooled
        self._restart()

    @property
    def phase(self) -> complex:
        return self._correlation / abs(self._correlation) if self._correlation else 1

    def add(
        self, energy: float, symbols: int, mean: complex, pilots: int, scaled: bool, noise: float
    ) -> None:
        """Take a burst's energy and length, and the mean and number of its pilots."""
        self.changes |= bool(self._symbols) and self._differs(energy / symbols, symbols, mean, pilots, noise)
        if self.changes:
            self._restart()
        self._energy, self._symbols, self._scaled = (
            self._energy + energy,
            self._symbols + symbols,
            self._scaled or scaled,
        )
        self._correlation, self._known = self._correlation + mean * pilots, self._known + pilots

    def confirm(self, gain: complex, energy: float) -> None:
        """Take the gain that decoded symbols of so much energy show."""
        if not self.changes:
            self._correlation, self._known = self._correlation + gain * energy, self._known + energy

    def power(self, noise: float, noise_samples: float) -> float:
        """The gain's power: from all that was received and from the known symbols, each by its precision."""
        floor = noise / self._known
        by_energy = self._energy / self._symbols - noise
        by_known = abs(self._correlation / self._known) ** 2 - floor
        rough = max(by_known, floor)
        energy_error = noise**2 / noise_samples + (2 * rough + noise) * noise / self._symbols
        known_error = (2 * rough + floor) * floor + (_SCALE_SPREAD * rough) ** 2 * self._scaled
        return max(
            (by_energy * known_error + by_known * energy_error) / (energy_error + known_error), floor / 4
        )

    def _restart(self) -> None:
        self._energy, self._symbols, self._scaled = 0.0, 0, False
        self._correlation, self._known = 0j, 0.0

    def _differs(self, power: float, symbols: int, mean: complex, pilots: int, noise: float) -> bool:
        before, turned = self._energy / self._symbols, mean / self.phase
        power_error = math.sqrt(2 * before * noise * (1 / symbols + 1 / self._symbols))
        pilot_error = math.sqrt(noise / 2 * (1 / pilots + 1 / self._known))
        return (
            abs(power - before) > _SIGNIFICANT * power_error + _POWER_TOLERANCE * before
            or abs(turned - max(turned.real, 0)) > _SIGNIFICANT * pilot_error
        )
