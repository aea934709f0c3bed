"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from topolink import settings


def _one_of(what: str, choices: tuple[str, ...]) -> typer.models.OptionInfo:
    return typer.Option(metavar="NAME", help=f"{what}: {', '.join(choices)}.")


SnrDb = Annotated[float, typer.Option(help="Es/N0 per complex symbol, before fading.")]
ExpectedSnrDb = Annotated[
    float | None, typer.Option(help="The SNR that the transmitter plans for; by default --snr-db.")
]
ChannelName = Annotated[str, _one_of("The channel", settings.CHANNELS)]
Slot = Annotated[int, typer.Option(help="Symbols that share one Rayleigh gain.")]
PerfectCsi = Annotated[
    bool, typer.Option("--perfect-csi", help="Hand the receiver the true gains and noise power.")
]
Ratio = Annotated[
    str | None, typer.Option(metavar="1/16", help="A budget for all rounds: channel uses / (3 H W).")
]
TargetPsnr = Annotated[
    float | None,
    typer.Option(metavar="DB", help="Send until the receiver is confident of this PSNR; by default 32."),
]
MaxRatio = Annotated[str | None, typer.Option(metavar="1", help="The cap on --target-psnr.")]
Rounds = Annotated[int, typer.Option(help="The most rounds; 1 means no feedback.")]
Seed = Annotated[int | None, typer.Option(help="Seeds the noise and the fades; by default random.")]
CodecName = Annotated[str, _one_of("The codec", settings.CODECS)]
DetectorName = Annotated[
    str | None,
    _one_of("What judges the picture; by default network, or sketch for the codec paper", settings.DETECTORS),
]
HarqName = Annotated[str, _one_of("What follows a NAK", settings.HARQ_SCHEMES)]
Via = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Go through this transmitter service.")]
ModelFolder = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="A model folder in place of the shipped one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
