"""The receiver: gathers bursts, decodes, and answers with ACK or NAK. It trusts nothing in a burst."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Any, cast

from topolink.codecs.base import Decoder
from topolink.detectors.base import Arrival, Detector
from topolink.messages import Burst, Estimate, Feedback, Frame, Setup
from topolink.radio import waveforms
from topolink.radio.equaliser import Equalised

if TYPE_CHECKING:
    from topolink.components import Components


class Receiver:
    def __init__(self, setup: Setup, components: "Components") -> None:
        components.check(setup.source)
        self._setup, self._sink, self._combines = setup, setup.source.sink(), components.policy.combines
        self._codec, self._detector = components.codec, components.detector
        self._features = components.features
        self._phy = waveforms.receiver(components.profile(setup), unit_power=self._codec.ratio is not None)
        self._frames: list[Frame] = []
        self._used = 0
        self._best: tuple[tuple[bool, float], Any] | None = None  # of the attempts that were not combined
        self.latest: Equalised | None = None
        self._decoded: Any = None
        self._forget()

    def receive(self, burst: Burst) -> Feedback:
        phy = self._phy
        heard = phy.admit(burst, self._setup, self._frames, self._used)
        self._frames.append(frame := heard.frame if heard else Frame(len(self._frames), 0))
        self._used += len(burst.symbols)
        if not heard:
            self.latest = Equalised(*[burst.symbols[:0]] * 3)
            return Feedback(False, phy.snr_db, phy.message is not None, missed=True)
        if not self._combines:
            self._forget()
        self.latest = phy.receive(heard)
        if frame.analog:
            self._decoded = None
        if phy.message is None:
            wanted = min(phy.parity_wanted(), self._setup.budget)
            return Feedback(False, phy.snr_db, parity_wanted=wanted, preview=bool(self._preview()))
        if self._side_info is None:
            self._read(phy.message)
        if not frame.complete or not self._detector:
            return Feedback(frame.complete, phy.snr_db, bits_decoded=True)
        target_db = self._setup.settings.target_psnr or 0
        estimate = self._judge(self._detector, target_db)
        failing = self._features.failing_tiles(self._barcodes, self._decode().image) if self._features else ()
        if failing:
            cast(Any, self._decoder).mend(failing)
        ack = estimate.low_db >= target_db and not failing
        if not self._combines and (not self._best or (ack, estimate.low_db) > self._best[0]):
            self._best = (ack, estimate.low_db), self._decode()
        return Feedback(ack, phy.snr_db, True, estimate=estimate, failing_tiles=failing)

    @property
    def frame(self) -> Frame:
        """Of the latest burst."""
        return self._frames[-1]

    def decoded(self) -> Any:
        """The best that the codec has made of the bursts so far; None while it has nothing to go by."""
        return self._best[1] if self._best else self._decode() or self._preview()

    def deliver(self) -> Any:
        """The picture or the recovery; None if it is lost."""
        return self._sink.deliver(self.decoded())

    def _forget(self) -> None:
        self._phy.forget()
        self._decoder: Decoder | None = None
        self._side_info: bytes | None = None  # until the bits have arrived
        self._decoded = None

    def _read(self, message: bytes) -> None:
        rest = self._sink.read_preamble(message)
        size = self._detector.side_info_size(rest) if self._detector else 0
        self._side_info, rest = rest[:size], rest[size:]
        size = self._features.side_info_size(rest) if self._features else 0
        self._barcodes = rest[:size]
        self._decoder = self._codec.decoder(rest[size:], *self._setup.source.shape)

    def _decode(self) -> Any:
        if not self._codec.needs_bits and not self._phy.segment_lengths:
            return None
        if not self._codec.needs_bits and not self._decoder:
            self._decoder = self._codec.decoder(b"", *self._setup.source.shape)
        if self._decoder and not self._decoded:
            self._decoded = self._sink.refine(self._decoder.decode(self._phy.segments()))
        return self._decoded

    def _preview(self) -> Any:
        if self._setup.settings.rounds > 1 or not self._phy.segment_lengths:
            return None
        coarse = self._codec.preview(self._phy.segments()[0], *self._setup.source.shape)
        return coarse and self._sink.refine(coarse)

    def _judge(self, detector: Detector, target_db: float) -> Estimate:
        phy, seen, lengths = self._phy, self._decode(), self._phy.segment_lengths
        if seen is None:
            raise ValueError("bad burst: it asks for a verdict before any analog symbol")
        arrival = Arrival(seen, phy.snr_db, phy.data_symbols, sum(lengths), len(lengths), phy.channel_fits)
        loss_db = self._sink.rounding_loss_db(target_db)
        return Estimate(
            *(each - loss_db for each in astuple(detector.judge(self._side_info or b"", arrival)))
        )
