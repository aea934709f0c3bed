"""The receiver: gathers bursts, decodes, and answers with ACK or NAK. It trusts nothing in a burst."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from topolink.codecs.base import Decoder, Reconstruction, Stretch
from topolink.images.picture import Picture, mid_grey, without_colour
from topolink.images.scale import Scale
from topolink.messages import Burst, Estimate, Feedback, Frame, Setup
from topolink.radio.modem import Demodulator, Modulator
from topolink.radio.pilots import Equalised, Equaliser

from .evidence import Arrival
from .framing import check_burst
from .kit import Kit

_MOST_CONFIRMED = 8192  # decoded symbols that refine the noise estimate
_BLOCK_FADING_PARITY = 1.5  # a short burst meets few fades, so its luck varies more than the modem assumes


@dataclass(frozen=True)
class _Heard:
    frame: Frame
    data: Equalised


class Receiver:
    def __init__(self, setup: Setup, kit: Kit) -> None:
        self._setup, self._settings, self._kit = setup, setup.settings, kit
        self._equaliser = Equaliser(setup.settings)
        self._frames: list[Frame] = []
        self._used = 0
        self._best: tuple[float, Reconstruction] | None = None  # of the attempts that arq has dropped
        self.latest: Equalised | None = None
        self._scale: Scale | None = None
        self._forget()

    def _forget(self) -> None:
        self._heard: list[_Heard] = []
        self._demodulator: Demodulator | None = None
        self._decoder: Decoder | None = None
        if self._settings.fixed_code:  # which needs no bits
            self._decoder = self._kit.codec.decoder(b"", *self._setup.shape)
        self._witness: bytes | None = None  # until the bits have arrived
        self._reconstruction: Any = None  # what the decoder last made

    def receive(self, burst: Burst) -> Feedback:
        frame = burst.frame
        check_burst(burst, self._setup, self._frames, self._used)
        self._frames.append(frame)
        self._used += len(burst.symbols)
        if self._settings.harq == "arq":
            self._forget()
        self.latest = self._equaliser.equalise(burst)
        self._heard.append(_Heard(frame, self.latest))
        if frame.analog:
            self._reconstruction = None
        if frame.digital and self._witness is None:
            self._demodulate(frame, self.latest)
        if self._settings.fixed_code and not frame.message_bytes:
            self._witness = b""

        if self._witness is None:
            return Feedback(False, self._snr_db, parity_wanted=self._parity_wanted())
        if not frame.complete or not self._kit.detector:
            return Feedback(frame.complete, self._snr_db, bits_decoded=True)
        estimate = self._judge()
        return Feedback(
            estimate.low_db >= (self._settings.target_psnr or 0), self._snr_db, True, estimate=estimate
        )

    def decoded(self) -> Any:
        """The best that the codec has made of the bursts so far; None until the bits have arrived."""
        if self._best:
            return self._best[1]
        return self._decode(self._decoder) if self._decoder else None

    def reconstruction(self) -> Reconstruction:
        """The best picture so far; plain grey until the bits have arrived."""
        if seen := self.decoded():
            return seen
        grey = mid_grey(self._setup.height, self._setup.width)
        return Reconstruction(grey, lambda: grey)

    def picture(self) -> Picture | None:
        """The picture to deliver; None if it was lost, because its bits never arrived."""
        seen = self.decoded()
        if not seen or (self._setup.pixel_format == "deep" and not self._scale):
            return None
        return Picture(seen.image, self._scale)

    @property
    def _snr_db(self) -> float:
        return -10 * math.log10(self._equaliser.noise_power)

    def _demodulate(self, frame: Frame, data: Equalised) -> None:
        self._demodulator = self._demodulator or Demodulator(frame.message_bytes, frame.order)
        digital = slice(frame.digital)
        self._demodulator.add(frame.digital_start, data.symbols[digital], self._snr(data.weight[digital]))
        message = self._demodulator.decode()
        if message is None:
            return
        self._scale, rest = Scale.unpack(message) if self._setup.pixel_format == "deep" else (None, message)
        size = self._kit.detector.witness_size(rest) if self._kit.detector else 0
        self._witness = rest[:size]
        self._decoder = self._decoder or self._kit.codec.decoder(rest[size:], *self._setup.shape)
        self._demodulator = None
        longest = max(self._heard, key=lambda heard: heard.frame.digital)
        count = min(longest.frame.digital, _MOST_CONFIRMED)
        sent = Modulator(message, frame.order).symbols(longest.frame.digital_start, count)
        self._equaliser.confirm(longest.data.symbols[:count], longest.data.weight[:count], sent)

    def _parity_wanted(self) -> int:
        if not self._demodulator:
            return 0
        wanted: float = self._demodulator.symbols_wanted(self._snr_db, fading=self._settings.fading)
        if self._settings.fading and self._settings.slot > 1:
            wanted *= _BLOCK_FADING_PARITY ** len(self._frames)
        return min(math.ceil(wanted), self._setup.budget)

    def _decode(self, decoder: Decoder) -> Any:
        if not self._reconstruction:
            stretches = [
                Stretch(
                    frame.analog_index,
                    frame.analog_snr_db,
                    data.symbols[frame.digital :],
                    self._snr(data.weight[frame.digital :]),
                )
                for frame, data in ((heard.frame, heard.data) for heard in self._heard)
                if frame.analog
            ]
            seen = decoder.decode(stretches)
            self._reconstruction = seen if self._setup.pixel_format == "colour" else _grey(seen)
        return self._reconstruction

    def _judge(self) -> Estimate:
        assert self._decoder and self._kit.detector and self._witness is not None
        seen, analog = (
            self._decode(self._decoder),
            [heard.frame.analog for heard in self._heard if heard.frame.analog],
        )
        uses = sum(len(heard.data.symbols) for heard in self._heard)
        estimate = self._kit.detector.judge(
            self._witness, Arrival(seen, self._snr_db, uses, sum(analog), len(analog))
        )
        if self._scale:
            loss_db = self._scale.rounding_loss_db(self._settings.target_psnr or 0)
            estimate = Estimate(*(psnr_db - loss_db for psnr_db in astuple(estimate)))
        if self._settings.harq == "arq" and (not self._best or estimate.low_db > self._best[0]):
            self._best = estimate.low_db, seen
        return estimate

    def _snr(self, weight: np.ndarray) -> np.ndarray:
        return np.minimum(weight / np.float32(self._equaliser.noise_power), np.float32(1e9))


def _grey(seen: Reconstruction) -> Reconstruction:
    linear = seen.linear
    return replace(seen, image=without_colour(seen.image), linear=lambda: without_colour(linear()))
