"""The parts that a transfer's settings call for, and the set-up that follows from what they declare."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import limits, models, parts
from .codecs.base import Codec
from .detectors.base import Blind, Context, Detector
from .detectors.features import FeatureJudge
from .harq.base import HarqPolicy
from .messages import Setup
from .radio.channel.chain import ChannelModel
from .radio.pilots import Layout
from .radio.profile import ChannelProfile
from .settings import DEFAULT_TARGET_PSNR, OFDM, OFF, PICTURE, Settings, format_ratio
from .sources.base import Source, SourceInfo
from .sources.images import quality

_USUAL_FEATURE_LIMIT = 5  # times the RMS error at the target
_HEADER_BYTES, _HEADER_TRIES, _LEAST_CAP = 40, 4, 16384  # the default cap leaves a small picture this much
_FEATURE_CAP = 1.25  # times the default cap, to leave room for the barcodes
_FIXED_CODE_CAP = 6  # times the padded picture's size; the code sets the length, and this only bounds it
_MOST_PADDING = 32  # pixels a side
_RATIO_TOLERANCE = 0.02
_USUAL_USES_PER_VALUE = 5  # of a source without a PSNR


@dataclass(frozen=True)
class Components:
    settings: Settings  # with the target, the detector and keep_features filled in
    codec: Codec
    detector: Detector | None  # a fixed ratio needs none
    features: FeatureJudge | None  # if an ACK is to keep them
    policy: HarqPolicy
    model: models.Model
    importing: bool = True

    @classmethod
    def of(
        cls,
        settings: Settings,
        model_for: Callable[[str], models.Model] = lambda kind: models.load(None, kind),
        original: np.ndarray | None = None,
        importing: bool = True,
    ) -> "Components":
        """Find and build the parts.

        Args:
            settings: What the user asks for.
            model_for: Gives the model of a kind.
            original: The picture, which only an oracle may see.
            importing: False admits only parts that are registered, as a service must.
        """
        chosen = _subclass(parts.CODECS.find(settings.codec, importing), Codec)
        model = model_for(kind := chosen.model_kind or "default")  # a detector may need the default one
        if model.kind != kind:
            raise ValueError(
                f"the model in {model.folder} is not for the codec {parts.name_of(settings.codec)}"
            )
        codec = chosen if isinstance(chosen, Codec) else chosen.build(model)
        settings, detector = _with_goal(settings, codec), None
        if settings.target_psnr is not None:
            context = Context(settings.target_psnr, codec, model, original)
            detector = _detector(settings, context, importing)
        elif settings.detector is not None:
            parts.DETECTORS.find(settings.detector, importing)
        limit = _feature_limit(settings, codec, detector)
        policy = _subclass(parts.POLICIES.find(settings.harq, importing), HarqPolicy)
        return cls(
            replace(settings, keep_features=limit or OFF),
            codec,
            detector,
            FeatureJudge(limit) if limit else None,
            policy() if isinstance(policy, type) else policy,
            model,
            importing,
        )

    def channel(self) -> ChannelModel:
        return ChannelModel.of(self.settings.channel, self.importing)

    def profile(self, setup: Setup) -> ChannelProfile:
        """The OFDM waveform spreads the analog symbols of every codec by itself."""
        return replace(setup.profile, spread=self.codec.spread and setup.settings.waveform != OFDM)

    def has_own_parts(self) -> bool:
        chosen = {kind: getattr(self.settings, kind) for kind in ("codec", "detector", "harq")}
        own = any(part not in (None, *parts.REGISTRIES[kind].built_in) for kind, part in chosen.items())
        return own or not self.channel().built_in

    def set_up(self, source: Source, transfer_id: str = "", watched: bool = False) -> Setup:
        """What the transmitter tells the channel and the receiver before its first burst."""
        info, profile = source.info, self.channel().profile(self.settings)
        self.check(info)
        settings = replace(self.settings.named(), slot=profile.slot)
        if settings.ratio is None and not info.has_psnr:
            settings = replace(settings, ratio=self._usual_ratio(source, profile))
        budget = self._budget(settings, info, profile)
        return Setup(
            transfer_id, self.model.name, info, settings, budget, profile.fading, profile.unit_gain, watched
        )

    def check(self, info: SourceInfo) -> None:
        if info.kind != self.codec.source:
            name = parts.name_of(self.settings.codec)
            raise ValueError(f"the codec {name} is for a {self.codec.source}, not a {info.kind}")

    def _budget(self, settings: Settings, info: SourceInfo, profile: ChannelProfile) -> int:
        if ratio := settings.max_ratio or (not self.codec.ratio and settings.ratio):
            return math.floor(ratio * info.size + 1e-6)
        header = _HEADER_TRIES * profile.estimate().symbols_for(_HEADER_BYTES)
        if self.codec.ratio:
            padded = 3 * math.prod(side + _MOST_PADDING for side in info.shape)
            return _FIXED_CODE_CAP * (math.ceil(max(1, self.codec.ratio) * padded) + header)
        return round(max(info.size, header, _LEAST_CAP) * (_FEATURE_CAP if self.features else 1))

    def _usual_ratio(self, source: Source, profile: ChannelProfile) -> int:
        data = self.codec.least_symbols(source.payload, profile.estimate(), self.settings.rounds > 1)
        needed = math.ceil(Layout.suited(profile, data).length(data) / source.info.size)
        copies = self.policy.copies(self.settings.rounds)
        return min(max(_USUAL_USES_PER_VALUE, copies * needed), source.info.ratio_limit)


def detectors_for(codec: Codec) -> Iterator[str]:
    """The built-in detectors that suit a codec. The first is its default."""
    return (name for name in parts.DETECTORS.built_in if parts.DETECTORS.find(name).suits(codec))


def _subclass(part: Any, base: type) -> Any:
    if not (issubclass(part, base) if isinstance(part, type) else isinstance(part, base)):
        raise ValueError(f"{parts.name_of(part)} is not a {base.__module__}.{base.__name__}")
    return part


def _with_goal(settings: Settings, codec: Codec) -> Settings:
    """A picture has a ratio or a target. Only a fixed code may have both."""
    ratio, target = settings.ratio, settings.target_psnr
    if codec.source != PICTURE:
        if target is not None or settings.max_ratio is not None:
            raise ValueError(f"a {codec.source} has no PSNR: give ratio, not target_psnr or max_ratio")
        return settings
    if ratio and codec.ratio and not math.isclose(ratio, codec.ratio, rel_tol=_RATIO_TOLERANCE):
        raise ValueError(
            f"each transmission of the codec {parts.name_of(settings.codec)} has the ratio "
            f"{format_ratio(codec.ratio)}, not {format_ratio(ratio)}: that needs a model trained for it"
        )
    if ratio and not codec.ratio and target is not None:
        raise ValueError("give ratio or target_psnr, not both; max_ratio caps a target_psnr")
    if ratio and not codec.ratio and settings.max_ratio is not None:
        raise ValueError("max_ratio caps a target_psnr; ratio is already a cap")
    if target is None and (ratio is None or (codec.ratio and settings.detector is not None)):
        target = DEFAULT_TARGET_PSNR
    if target is None:
        return settings
    return replace(settings, target_psnr=target, detector=settings.detector or next(detectors_for(codec)))


def _feature_limit(settings: Settings, codec: Codec, detector: Detector | None) -> float | None:
    if isinstance(limit := settings.keep_features, float):
        if not detector:
            raise ValueError("keep_features goes with a target_psnr, not with a ratio")
        if not codec.keeps_features:
            raise ValueError(f"the codec {parts.name_of(settings.codec)} cannot keep features")
        return limit
    if limit == OFF or not (codec.keeps_features and detector and detector.keeps_features):
        return None
    rms = math.sqrt(quality.mse_of(settings.target_psnr or 0))
    return float(np.clip(round(_USUAL_FEATURE_LIMIT * rms), *limits.FEATURE_RANGE))


def _detector(settings: Settings, context: Context, importing: bool) -> Detector:
    chosen = parts.DETECTORS.find(settings.detector, importing)
    if callable(chosen) and not isinstance(chosen, type | Detector):
        return Blind(chosen)
    if not _subclass(chosen, Detector).suits(context.codec):
        raise ValueError(
            f"with the codec {parts.name_of(settings.codec)}, detector must be one of "
            f"{', '.join(detectors_for(context.codec))}, got {parts.name_of(settings.detector)!r}"
        )
    if isinstance(chosen, Detector):
        return chosen
    return chosen.build(context if chosen.needs_original else replace(context, original=None))
