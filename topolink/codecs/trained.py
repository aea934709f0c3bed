"""An encoder and a decoder that were trained elsewhere, as a codec with a fixed code."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from topolink.models.runtime import Graph
from topolink.radio.link_estimate import LinkEstimate
from topolink.radio.phy import Segment
from topolink.samples import sample

from .base import Codec, Encoder, EncodingPlan, Goal, Reconstruction
from .tiling import Tiling

type Network = str | os.PathLike[str] | Callable[..., Any]

_PILOT_BOOST = 3  # a wrong gain scales the whole picture
_MOST_COPIES = 8  # that NAKs bring; they are combined by their SNR
_PROBE_SIDE, _PROBE_SNR_DB = 64, 10
_RMS = np.dtype("<f4")  # of a code whose power varies, as it is sent


class TrainedCodec(Codec):
    def __init__(
        self,
        encoder: Network,
        decoder: Network,
        *,
        name: str = "trained",
        size: int | tuple[int, int] | None = None,
        multiple: int = 16,
        value_range: tuple[float, float] = (0, 1),
        channels_last: bool = False,
        takes_snr: bool = False,
    ) -> None:
        """Each network is a PyTorch module, the path of an ONNX file, or a function of numpy arrays.

        The link brings the code to power 1, and gives the decoder the noisy code in the encoder's own scale.
        If the encoder does not normalise its power, that scale is sent too, in four counted bytes.

        Args:
            encoder: (1, 3, H, W) float32 -> a real or complex code of any shape.
            decoder: That code with noise -> (1, 3, H, W).
            name: For tables and plots.
            size: The only (height, width) that the networks take; a picture is cut into such tiles.
                An ONNX encoder's fixed size is found by itself.
            multiple: Without a size, a picture is padded to a multiple of this.
            value_range: The pixel values of black and white.
            channels_last: Pictures are (1, H, W, 3).
            takes_snr: Both networks take the SNR in dB as a second input, of shape (1, 1).
        """
        self.name, self._encode, self._decode = name, _runner(encoder), _runner(decoder)
        self._range, self._channels_last, self._takes_snr = value_range, channels_last, takes_snr
        if size is None and isinstance(self._encode, Graph):
            size = self._encode.fixed_sides((1, 2) if channels_last else (2, 3))
        self._granule: Any = size or multiple
        self._longest: Any = size or sys.maxsize

    @cached_property
    def ratio(self) -> float:
        code, _ = self._probes
        return math.ceil(_reals(code).size / 2) / (3 * math.prod(self._probe_shape))

    @cached_property
    def needs_bits(self) -> bool:  # type: ignore[override]
        first, second = (_rms(code) for code in self._probes)
        return not math.isclose(first, second, rel_tol=1e-3)

    def encoder(self, image: np.ndarray) -> Encoder:
        return _Encoder(self, self.tiling(*image.shape[:2]).cut(image))

    def decoder(self, bits: bytes, *shape: int) -> "_Decoder":
        tiling = self.tiling(*shape)
        like = self.encode(np.full((*tiling.shape[1:], 3), 99, np.uint8), _PROBE_SNR_DB)
        if self.needs_bits and len(bits) != _RMS.itemsize:
            raise ValueError("the bits received are not the scale of a code")
        return _Decoder(self, tiling, like, float(np.frombuffer(bits, _RMS)[0]) if bits else _rms(like))

    def tiling(self, height: int, width: int) -> Tiling:
        return Tiling(height, width, self._granule, self._longest)

    def encode(self, tile: np.ndarray, snr_db: float) -> np.ndarray:
        """(H, W, 3) uint8 -> the code."""
        black, white = self._range
        pixels = (black + (white - black) * tile[None] / np.float32(255)).astype(np.float32)
        return self._run(
            self._encode, "encoder", pixels if self._channels_last else np.moveaxis(pixels, 3, 1), snr_db
        )

    def decode(self, code: np.ndarray, snr_db: float) -> np.ndarray:
        """The code -> (H, W, 3) uint8."""
        (black, white), (pixels,) = self._range, self._run(self._decode, "decoder", code, snr_db)
        pixels = pixels if self._channels_last else np.moveaxis(pixels, 0, 2)
        return (255 * (pixels - black) / (white - black)).round().clip(0, 255).astype(np.uint8)

    def _run(self, network: Callable[..., Any], role: str, data: np.ndarray, snr_db: float) -> np.ndarray:
        inputs = [np.ascontiguousarray(data), *[np.full((1, 1), snr_db, np.float32)] * self._takes_snr]
        try:
            output = network(*inputs)
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"the {role} of {self.name} fails on the shape {data.shape}; check size, multiple, "
                f"channels_last and takes_snr: {error}"
            ) from error
        return np.asarray(output[0] if isinstance(output, tuple | list) else output)

    @property
    def _probe_shape(self) -> tuple[int, ...]:
        return self.tiling(_PROBE_SIDE, _PROBE_SIDE).shape[1:]

    @cached_property
    def _probes(self) -> list[np.ndarray]:
        """The codes of two unlike pictures."""
        return [
            self.encode(sample(name, *self._probe_shape), _PROBE_SNR_DB) for name in ("landscape", "text")
        ]


class _Encoder(Encoder):
    def __init__(self, codec: TrainedCodec, tiles: np.ndarray) -> None:
        self._codec, self._tiles = codec, tiles

    def plan(self, link_estimate: LinkEstimate, goal: Goal) -> EncodingPlan:
        reals = np.concatenate(
            [_reals(self._codec.encode(tile, link_estimate.snr_db)) for tile in self._tiles]
        )
        rms = _rms(reals) or 1.0
        self._symbols = (np.pad(reals, (0, len(reals) % 2)) / np.float32(rms * math.sqrt(2))).view(
            np.complex64
        )
        bits = np.array(rms, _RMS).tobytes() * self._codec.needs_bits
        return EncodingPlan(
            bits, len(self._symbols), _PILOT_BOOST, copies=_MOST_COPIES if goal.psnr_db else 1
        )

    def analog(self, count: int, snr_db: int) -> np.ndarray:
        return self._symbols


@dataclass(frozen=True)
class _Decoder:
    codec: TrainedCodec
    tiling: Tiling
    like: np.ndarray  # a code of the right shape and type
    rms: float

    def decode(self, segments: Sequence[Segment]) -> Reconstruction:
        count, reals = self.tiling.shape[0], _reals(self.like).size
        if not segments or any(len(each.symbols) != math.ceil(count * reals / 2) for each in segments):
            raise ValueError(
                f"bad burst: this codec takes copies of {math.ceil(count * reals / 2):,} symbols"
            )
        snr = np.sum([each.snr for each in segments], 0)
        combined = np.sum([each.symbols * each.snr for each in segments], 0) / np.maximum(snr, 1e-12)
        # The decoder was trained on plain noise, so only a symbol that has faded is shrunk towards 0.
        combined *= np.minimum((1 + 1 / max(snr.mean(), 1e-12)) * snr / (1 + snr), 1)
        codes = combined.view(np.float32)[: count * reals].reshape(count, -1) * np.float32(
            self.rms * math.sqrt(2)
        )
        codes = codes.view(np.complex64) if np.iscomplexobj(self.like) else codes
        snr_db = 10 * math.log10(max(snr.mean(), 1e-12))
        tiles = [
            self.codec.decode(code.reshape(self.like.shape).astype(self.like.dtype), snr_db) for code in codes
        ]
        return Reconstruction(self.tiling.join(np.stack(tiles)))


def _runner(network: Any) -> Callable[..., Any]:
    """A network as a function of numpy arrays."""
    if isinstance(network, str | os.PathLike):
        return Graph(Path(network), str(network))
    torch = sys.modules.get("torch")
    if not torch or not isinstance(network, torch.nn.Module):
        return network

    def run(*inputs: np.ndarray) -> np.ndarray:
        device = next(network.parameters(), torch.empty(0)).device
        with torch.inference_mode():
            output = network.eval()(*(torch.from_numpy(each).to(device) for each in inputs))
        return (output[0] if isinstance(output, tuple | list) else output).cpu().numpy()

    return run


def _reals(code: np.ndarray) -> np.ndarray:
    return code.astype(np.complex64 if np.iscomplexobj(code) else np.float32).ravel().view(np.float32)


def _rms(code: np.ndarray) -> float:
    return math.sqrt(np.square(_reals(code), dtype=np.float64).mean())
