"""The page "On the air", and its HTTP API. It needs no service: the viewer runs both ends itself."""

import base64
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from topolink import limits, memory, models, samples
from topolink.air import defaults, transmitter
from topolink.air.listener import Listener
from topolink.air.receiver import Reception
from topolink.air.recordings import writing
from topolink.air.recordings.formats import RAW
from topolink.radio.channel.audio import PATHS, through_radio
from topolink.radio.ofdm.frontend import Frontend
from topolink.settings import check_number
from topolink.sources import images

from . import problems, shell, waterfall
from .link import Visiting

_LONGEST_S = 120
_PATH_RATE, _OFFSET_HZ, _CLOCK_PPM = 8000, 37, 80  # of the emulated path
_BYTES_PER_SAMPLE = 40  # of memory, for each one uploaded
_PROBLEMS = problems.described(413, 422, 429)

router = APIRouter()


class WavResponse(Response):
    media_type = "audio/wav"


class Heard(BaseModel):
    """One transmission."""

    report: dict[str, Any] = Field(description="The figures that `topolink receive --json` prints.")
    png: str | None = Field(description="Its picture, in base64.")

    @classmethod
    def of(cls, reception: Reception) -> "Heard":
        png = reception.image is not None and base64.b64encode(images.encode(reception.image)).decode()
        return cls(report=reception.report(), png=png or None)


class Hearing(BaseModel):
    """What is in the samples so far."""

    ended: list[Heard]
    under_way: Heard | None
    settled: int = Field(description="Samples at the start that the next request can leave out.")
    waterfall: str | None = Field(description="A PNG in base64: 0 to 3,000 Hz across, the latest row on top.")


def _takes(media_type: str, description: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"requestBody": {"description": description, "required": True, "content": content}}


@router.get("/air", include_in_schema=False)
def page() -> HTMLResponse:
    body = shell.fill(
        "templates/air.html",
        samples="".join(shell.fill("templates/sample.html", name=name) for name in samples.SAMPLES),
        seconds=f"{defaults.SECONDS:g}",
        longest_s=_LONGEST_S,
        min_snr_db=f"{defaults.MIN_SNR_DB:g}",
        paths=shell.choices(reversed(PATHS)),
        max_upload_bytes=limits.MAX_UPLOAD_BYTES,
    )
    return shell.page("/air", "air", body)


@router.post(
    "/api/air/sound",
    summary="Turn a picture into sound",
    response_class=WavResponse,
    responses=_PROBLEMS,
    openapi_extra=_takes("image/*", "An image file."),
)
def sound(
    visit: Visiting,
    seconds: Annotated[float, Query(description="The most air time.")] = defaults.SECONDS,
    callsign: Annotated[str, Query(description="Up to 12 ASCII characters.")] = "",
    min_snr_db: Annotated[float, Query(description="The weakest steady channel.")] = defaults.MIN_SNR_DB,
    path: Annotated[
        str | None, Query(description=f"Pass it through an emulated HF path: {', '.join(PATHS)}.")
    ] = None,
    snr_db: Annotated[float, Query(description="Of that path, in 2,500 Hz.")] = 10,
) -> Response:
    check_number("seconds", seconds, 0, _LONGEST_S)
    check_number("snr_db", snr_db, *limits.SNR_RANGE_DB)
    pixels = images.size_of(visit.upload)
    coded = memory.TRANSMITTER.of(min(pixels, defaults.MAX_SIDE**2))
    visit.reserve(memory.VIEWER.of(pixels) + coded)
    picture = transmitter.reduced(images.read(visit.upload), defaults.MAX_SIDE)
    frontend = Frontend.voice(defaults.SAMPLE_RATE if path is None else _PATH_RATE)
    sent = transmitter.transmit(picture, frontend, models.load(), seconds, min_snr_db, callsign)
    if path is not None:
        rng = np.random.default_rng()
        heard = through_radio(sent.samples, _PATH_RATE, snr_db, rng, path, _OFFSET_HZ, _CLOCK_PPM)
        sent = replace(sent, samples=heard * (abs(sent.samples).max() / abs(heard).max()))
    notes = {"Topolink-Notes": problems.as_header(". ".join(picture.notes))}
    return WavResponse(writing.encode(sent, "wav"), headers=notes)


@router.post(
    "/api/air/pictures",
    summary="Find the pictures in sound",
    responses=_PROBLEMS,
    openapi_extra=_takes("application/octet-stream", "One channel of little-endian 16-bit samples."),
)
def pictures(
    visit: Visiting,
    sample_rate: Annotated[float, Query(description="In Hz.")],
    last: Annotated[bool, Query(description="Whether the sound ends here.")] = True,
    drawn: Annotated[int, Query(ge=0, description="Samples that the waterfall leaves out.")] = 0,
) -> Hearing:
    visit.reserve(_BYTES_PER_SAMPLE * len(visit.upload) // 2 + memory.RECEIVER.of(defaults.MAX_SIDE**2))
    audio, listener = RAW["s16"].decode(visit.upload), Listener(Frontend.voice(sample_rate), models.load())
    ended, under_way = listener.feed(audio[:, None], last), listener.so_far()
    rows = waterfall.draw(audio[drawn:], sample_rate)
    return Hearing(
        ended=[Heard.of(each) for each in ended],
        under_way=Heard.of(under_way) if under_way else None,
        settled=int(listener.settled_s * sample_rate),
        waterfall=base64.b64encode(rows).decode() if rows else None,
    )
