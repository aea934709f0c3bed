"""What the HTTP API takes and returns. OpenAPI is generated from these."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from topolink import settings
from topolink.messages import Round

Png = Annotated[str, Field(description="A PNG file in base64.")]


def query_of(options: list[settings.Option]) -> type[BaseModel]:
    """Options as a query. Their values are checked by the link, as for every interface."""
    fields: dict[str, Any] = {
        option.name: (
            option.written_as | None if option.default is None else option.written_as,
            Field(option.default, description=option.help),
        )
        for option in options
    }
    return create_model("Options", __config__=ConfigDict(extra="forbid"), **fields)


Options: Any = query_of(settings.options_for(settings.PICTURE))


class PictureOptions(Options):
    format: Literal["png", "tiff"] = Field(
        "png", description="Only TIFF holds float, signed and 32-bit values."
    )


class Problem(BaseModel):
    """Why a request was refused, or a transfer broke off."""

    detail: str = Field(description="One sentence that names the cause.")


class Report(BaseModel):
    """What `topolink send --json` prints, with the settings and the model that repeat it."""

    model_config = ConfigDict(extra="allow")

    psnr_db: float = Field(description="Against the original; 100 stands for an exact copy.")
    feature_distance: float = Field(description="From the original, in levels of 255.")
    channel_uses: int = Field(description="Complex symbols of all rounds, as the channel counted them.")
    ratio: float = Field(description="Channel uses / (3 H W).")
    acked: bool = Field(description="Whether the last round was an ACK.")
    lost: bool = Field(description="The header never arrived; the PSNR is that of plain grey.")
    blank: bool = Field(description="The same as lost.")
    preview: bool = Field(description="The bits failed without feedback, so the picture is a coarse one.")
    notes: list[str] = Field(description="What the file held that was not sent, such as transparency.")
    rounds: list[Round] = Field(description="The record of each round.")
    seed: int = Field(description="The channel's seed.")
    seconds: float = Field(description="From the start of the transfer to its last picture.")
    width: int
    height: int
    transfer_id: str = Field(description="As in the services' logs.")
    model: str = Field(description="The services' model, as name@hash.")
    settings: dict[str, Any] = Field(description="The options, with every default filled in.")


class Diagram(BaseModel):
    """The H0 persistence of one channel of a tile. The endless bars end at the tile's other extreme."""

    dark: list[tuple[int, int]] = Field(description="The levels of each dark spot's birth and death.")
    bright: list[tuple[int, int]] = Field(description="Likewise; a bright spot is born at the higher level.")


class TileDiagrams(BaseModel):
    """A tile of the original against the same tile of the picture received."""

    distance: float = Field(description="The tile's feature distance, in levels of 255.")
    channel: str = Field(description="The channel that has this distance: red, green or blue.")
    original: Diagram
    received: Diagram


class Started(BaseModel):
    """The receiver has accepted the transfer."""

    event: Literal["started"] = "started"
    width: int
    height: int
    seed: str = Field(description="The channel's seed, as text: it can exceed what JavaScript holds exactly.")
    target_psnr: float | None = Field(description="Unset if the transfer has a fixed ratio.")
    feature_limit: float | None = Field(description="The feature distance that an ACK promises, if any.")
    original: Png
    notes: list[str] = Field(description="What the file holds that is not sent, such as transparency.")


class RoundEnded(BaseModel):
    """A round has ended."""

    event: Literal["round"] = "round"
    record: Round
    picture: Png
    blank: bool = Field(description="The bits have not arrived, so the picture is plain grey.")
    preview: bool = Field(description="The bits failed without feedback, so the picture is a coarse one.")
    psnr_db: float = Field(description="The true PSNR, which the receiver does not know.")
    feature_distance: float = Field(description="The true one, likewise.")
    worst_tile: int = Field(description="The 32x32 tile that has this distance, numbered row by row.")
    errors: Png = Field(description="A grey PNG in base64: the RMS error of each pixel or patch.")
    digital_symbols: list[float] = Field(description="A sample after equalisation, as I, Q, I, Q and so on.")
    analog_symbols: list[float] = Field(description="Likewise.")
    gains: list[float] = Field(description="The size of each slot's gain, as the receiver takes it.")
    spent: list[list[float]] = Field(description="Analog symbols so far on each patch; empty if unknown.")


class Finished(BaseModel):
    """The transfer has ended. The last round's picture is the one delivered."""

    event: Literal["finished"] = "finished"
    report: Report
    file: str | None = Field(default=None, description="Of a deep picture: its own values, in base64.")
    format: str = Field(default="png", description="Of that file: png or tiff.")


class Failed(Problem):
    """The transfer broke off."""

    event: Literal["failed"] = "failed"
    status: int = Field(description="The HTTP status that it would have had before the start.")


Event = Started | RoundEnded | Finished | Failed
