"""The parts that a name can choose. Adding one takes its own file and one line here."""

import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Registry:
    """The parts of one kind. Each is imported when it is first used."""

    def __init__(self, kind: str, group: str, built_in: dict[str, Any]) -> None:
        self.kind, self._group = kind, f"topolink.{group}"
        self._parts: dict[str, Any] = dict(built_in)
        self.built_in = tuple(built_in)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def register(self, name: str, part: Any = None) -> None:
        """Offer a part under a name, also to the requests of a service in this process.

        Args:
            name: What users will write.
            part: The part. Without it, `name` is imported as MODULE:NAME or as an entry point.
        """
        self._parts[name] = self.find(name) if part is None else part

    def find(self, choice: Any, importing: bool = True) -> Any:
        """The part that a user has chosen.

        Args:
            choice: A registered name, MODULE:NAME, the name of an entry point, or the part itself.
            importing: False admits only registered names. A service must not import what a request names.
        """
        if not isinstance(choice, str):
            return choice
        if choice in self._parts:
            part = self._parts[choice]
            return pkgutil.resolve_name(part) if isinstance(part, str) else part
        if importing and (part := self._import(choice)) is not None:
            return part
        others = "or MODULE:NAME" if importing else "or one that the services were started with (--load)"
        raise ValueError(f"{self.kind} must be one of {', '.join(self)}, {others}, got {choice!r}")

    def _import(self, name: str) -> Any:
        from importlib.metadata import entry_points

        points = entry_points(group=self._group, name=name)
        if not points and ":" not in name:
            return None
        if (here := str(Path.cwd())) not in sys.path:  # a command does not look there by itself
            sys.path.append(here)
        try:
            return points[name].load() if points else pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"cannot import the {self.kind} {name}: {error}") from None


def name_of(choice: Any) -> str:
    """What a part is called in reports and plots."""
    if isinstance(choice, str):
        return choice
    return getattr(choice, "name", None) or getattr(choice, "__name__", type(choice).__name__)


CHANNELS = Registry(
    "channel",
    "channels",
    {
        "awgn": "topolink.radio.channel.base:Impairment",
        "rayleigh": "topolink.radio.channel.fading:Rayleigh",
        "rayleigh-levelled": "topolink.radio.channel.fading:LevelledRayleigh",
        "rician": "topolink.radio.channel.fading:Rician",
        "clip": "topolink.radio.channel.amplifier:Clip",
        "impulses": "topolink.radio.channel.interference:Impulses",
        "jammer": "topolink.radio.channel.interference:Jammer",
        "offset": "topolink.radio.channel.offset:Offset",
        "watterson": "topolink.radio.channel.multipath:Watterson",
        "tdl-a": "topolink.radio.channel.multipath:TdlA",
        "tdl-c": "topolink.radio.channel.multipath:TdlC",
        "tdl-d": "topolink.radio.channel.multipath:TdlD",
    },
)
CODECS = Registry(
    "codec",
    "codecs",
    {
        "default": "topolink.codecs.default.codec:DefaultCodec",
        "analog": "topolink.codecs.default.codec:AnalogCodec",
        "digital": "topolink.codecs.digital.avif:Avif",
        "jpeg": "topolink.codecs.digital.formats:Jpeg",
        "jpeg2000": "topolink.codecs.digital.formats:Jpeg2000",
        "webp": "topolink.codecs.digital.formats:Webp",
        "paper": "topolink.codecs.paper.codec:PaperCodec",
        "simplicial": "topolink.codecs.simplicial.codec:ComplexCodec",
    },
)
DETECTORS = Registry(  # a codec's default is the first that suits it
    "detector",
    "detectors",
    {
        "network": "topolink.detectors.learned:Network",
        "no-tda": "topolink.detectors.learned:NoTda",
        "sketch": "topolink.detectors.learned:Sketch",
        "tda": "topolink.detectors.learned:Tda",
        "snr": "topolink.detectors.learned:Snr",
        "tda-recovery": "topolink.detectors.similarity:TdaRecovery",
        "sim32": "topolink.detectors.similarity:Sim32",
        "oracle": "topolink.detectors.oracle:Oracle",
    },
)
POLICIES = Registry(
    "harq",
    "harq",
    {
        "incremental": "topolink.harq.incremental:Incremental",
        "chase": "topolink.harq.repetition:Chase",
        "arq": "topolink.harq.repetition:Arq",
    },
)
REGISTRIES = {registry.kind: registry for registry in (CHANNELS, CODECS, DETECTORS, POLICIES)}
