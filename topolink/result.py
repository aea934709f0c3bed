"""What `topolink.send` returns."""

import base64
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np
from PIL import Image

from .messages import Round
from .settings import format_ratio
from .sources import images

_ARRAYS = ("image", "values", "history")
_SHOWN_SIDE = 768  # pixels, in a notebook


@dataclass(frozen=True)
class Snapshot:
    """One round in full."""

    record: Round
    image: np.ndarray | None = field(repr=False)  # (H, W, 3) uint8; None while there is no picture
    psnr_db: float | None  # the true one, which the receiver does not know
    feature_distance: float | None  # likewise
    sent: np.ndarray = field(repr=False)  # (channel uses,) complex64, pilots included
    received: np.ndarray = field(repr=False)  # the same, after the channel


@dataclass(frozen=True)
class Result:
    image: np.ndarray = field(repr=False)  # (H, W, 3) uint8, as delivered
    values: np.ndarray = field(repr=False)  # in the original's own type: (H, W) if deep, else the image
    psnr_db: float  # against the original; 100 stands for an exact copy
    feature_distance: float  # from the original, in levels of 255: see docs/features.md
    channel_uses: int  # complex symbols of all rounds, as the channel counted them
    ratio: float  # channel uses / (3 H W)
    acked: bool
    lost: bool  # its header never arrived, and plain grey stands in for it
    preview: bool  # without feedback its bits failed, and only a coarse picture arrived
    notes: list[str]  # what the file held that was not sent
    rounds: list[Round] = field(repr=False)
    seed: int
    seconds: float
    history: list[Snapshot] = field(default_factory=list, repr=False)  # with `keep_rounds`

    @classmethod
    def of(
        cls,
        original: images.Picture,
        received: images.Picture | None,
        rounds: list[Round],
        seed: int,
        seconds: float,
    ) -> "Result":
        uses, shown = sum(each.channel_uses for each in rounds), received or original.blank()
        return cls(
            image=shown.rgb,
            values=shown.values,
            psnr_db=original.psnr_db(shown),
            feature_distance=original.feature_distance(shown),
            channel_uses=uses,
            ratio=uses / original.rgb.size,
            acked=rounds[-1].ack,
            lost=not received,
            preview=rounds[-1].preview,
            notes=list(original.notes),
            rounds=rounds,
            seed=seed,
            seconds=seconds,
        )

    def report(self) -> dict[str, Any]:
        """All but the pixels and the symbols, ready for JSON."""
        height, width, _ = self.image.shape
        fields = {name: value for name, value in vars(self).items() if name not in _ARRAYS}
        rounds = [asdict(each) | {"failing_tiles": list(each.failing_tiles)} for each in self.rounds]
        return fields | {"rounds": rounds, "width": width, "height": height}

    def __str__(self) -> str:
        verdict = "LOST" if self.lost else "PREVIEW" if self.preview else "NOT " * (not self.acked) + "ACKed"
        return (
            f"{verdict}: {self.psnr_db:.2f} dB, feature distance {self.feature_distance:g}, from "
            f"{self.channel_uses:,} channel uses (ratio {format_ratio(self.ratio)}), seed {self.seed}"
        ) + ("" if self.acked else f"; {self.rounds[-1].reason.rpartition('; ')[2]}")

    def _repr_html_(self) -> str:
        """For a notebook: the picture, the verdict and the rounds."""
        pictures = {each.record.index: each.image for each in self.history}
        rows = "".join(
            f"<tr><td>{each.index + 1}<td>{'ACK' if each.ack else 'NAK'}<td>{each.channel_uses:,}"
            f"<td>{escape(each.reason)}<td>{_embedded(pictures.get(each.index), _SHOWN_SIDE // 3)}"
            for each in self.rounds
        )
        return (
            f"{_embedded(self.image, _SHOWN_SIDE)}<p>{escape(str(self))}</p>"
            f"<table><tr><th>Round<th>Verdict<th>Channel uses<th>Reason<th>{rows}</table>"
        )


def _embedded(image: np.ndarray | None, side: int) -> str:
    if image is None:
        return ""
    small = Image.fromarray(image)
    small.thumbnail((side, side))
    return f'<img alt="" src="data:image/png;base64,{base64.b64encode(images.encode(small)).decode()}">'
