"""A stream of samples -> the transmissions in it, in bounded memory."""

import math
from dataclasses import replace

import numpy as np

from topolink.models import Model
from topolink.radio.ofdm.acquisition import Lock, acquire
from topolink.radio.ofdm.demodulator import demodulate
from topolink.radio.ofdm.frontend import Downconverter, Frontend
from topolink.radio.ofdm.numerology import MOST_CLOCK_ERROR
from topolink.radio.ofdm.packet import VERSION
from topolink.radio.ofdm.tracking import MOST_SLIP

from .header import fingerprint, packet_format
from .receiver import Reception, decode

_SEARCH_STEP = 4096  # baseband samples, as are all times here
_MARGIN = 256  # about a head or a packet, for echoes and filters
_LOUDEST = 1e15  # so that float32 sums do not overflow


class Listener:
    """Takes samples in blocks of any size. Of several channels it uses the one with the clearest preamble."""

    def __init__(self, frontend: Frontend, model: Model, channels: int = 1) -> None:
        fingerprint(model)  # a model that is not usable is refused now
        self._frontend, self._model, self._channels = frontend, model, channels
        self._downconvert = Downconverter(frontend, channels)
        self._packet = packet_format(frontend.numerology)
        self._period = frontend.numerology.period
        self._history = self._packet.head_starts[-1] * self._period + MOST_SLIP
        self._buffer, self._width = bytearray(), channels * np.dtype(np.complex64).itemsize
        self._first = self._searched = 0
        self._lock: Lock | None = None
        self._channel = 0

    def feed(self, block: np.ndarray, last: bool = False) -> list[Reception]:
        """The transmissions that end within (n, channels) samples; after the `last`, also one cut short."""
        block = np.where(abs(block) < _LOUDEST, block, 0)  # which also removes NaN
        self._buffer += self._downconvert(block, last).tobytes()
        receptions = []
        while self._search(last) and self._lock and (last or self._now >= self._due(self._lock)):
            reception, self._searched = self._receive(self._lock)
            receptions.append(reception)
            self._lock = None
            self._forget(self._searched)
        self._forget(self._searched - self._history)
        return receptions

    def so_far(self) -> Reception | None:
        """What has arrived of a transmission that is still under way."""
        return self._receive(self._lock)[0] if self._lock else None

    @property
    def settled_s(self) -> float:
        """The time before which no sample matters any more."""
        return self._first / self._frontend.baseband_rate

    @property
    def _now(self) -> int:
        return self._first + len(self._buffer) // self._width

    def _forget(self, until: int) -> None:
        count = max(0, min(until, self._now) - self._first)
        del self._buffer[: count * self._width]
        self._first += count

    def _samples(self, start: int, stop: int) -> np.ndarray:
        part = self._buffer[(start - self._first) * self._width : (stop - self._first) * self._width]
        return np.frombuffer(part, np.complex64).reshape(-1, self._channels)

    def _search(self, last: bool) -> bool:
        """Go on until there is a lock, and say whether there is."""
        span = _SEARCH_STEP + self._packet.head_symbols * self._period + _MARGIN
        while not self._lock and self._searched + (1 if last else span) <= self._now:
            heard = self._samples(self._searched, self._searched + span)
            locks = [acquire(self._packet, samples, _SEARCH_STEP + _MARGIN) for samples in heard.T]
            self._channel = int(np.argmax([lock.strength if lock else 0 for lock in locks]))
            if lock := locks[self._channel]:
                self._lock = replace(lock, time=self._searched + lock.time)
            else:
                self._searched += _SEARCH_STEP
        return self._lock is not None

    def _due(self, lock: Lock) -> int:
        """When the packet will have ended."""
        left = (lock.symbols - lock.head_start) * self._period
        return lock.time + round(left * (1 + MOST_CLOCK_ERROR)) + _MARGIN

    def _receive(self, lock: Lock) -> tuple[Reception, int]:
        """The reception, and where to search on."""
        rate, start = self._frontend.baseband_rate, lock.time - lock.head_start * self._period
        reception = Reception(start / rate, offset_hz=lock.frequency * rate)
        if lock.version != VERSION:
            problem = (
                f"it has the format {lock.version}, and this release reads only {VERSION}; upgrade topolink"
            )
            return replace(reception, problem=problem), lock.time + self._history
        first = max(self._first, start - (MOST_SLIP if lock.head_start else _MARGIN))
        samples = self._samples(first, self._due(lock))[:, self._channel]
        cells = demodulate(self._packet, samples, replace(lock, time=lock.time - first), MOST_SLIP)
        snr_db = cells.snr_db - self._frontend.carrier_gain_db if math.isfinite(cells.snr_db) else None
        reception = replace(reception, snr_db=snr_db, heard=cells.heard)
        return decode(reception, lock.header, cells, self._model), first + cells.end - _MARGIN
