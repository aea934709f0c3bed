"""The HTTP API for images."""

from collections.abc import Generator, Iterator
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from topolink import samples
from topolink.messages import LOST
from topolink.rpc.calls import ServiceError
from topolink.sources import images

from . import problems
from .link import Visiting
from .schemas import Event, Failed, Options, PictureOptions, Report
from .transfers import ImageTransfer

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_TAKES_AN_IMAGE: dict[str, Any] = {
    "requestBody": {
        "description": "An image file: PNG, JPEG, WebP, AVIF, HEIC, GIF, BMP or TIFF.",
        "required": True,
        "content": {"application/octet-stream": _BINARY},
    }
}
_PROBLEMS = problems.described(413, 422, 429, 503)
_HEADERS = {
    f"Topolink-{name.title().replace('_', '-')}": name
    for name in ("psnr_db", "feature_distance", "channel_uses", "ratio", "acked", "blank", "preview", "seed")
}

Chosen = Annotated[Options, Query()]

router = APIRouter(prefix="/api")


class PngResponse(Response):
    media_type = "image/png"


class LinesResponse(StreamingResponse):
    media_type = "application/x-ndjson"


@router.post(
    "/picture",
    summary="Send an image, and get the picture delivered",
    response_class=PngResponse,
    openapi_extra=_TAKES_AN_IMAGE,
    responses=_PROBLEMS
    | {
        200: {
            "description": "A PNG or TIFF file, with the main figures of the report as headers.",
            "content": {"image/png": _BINARY, "image/tiff": _BINARY},
            "headers": {
                header: {"description": Report.model_fields[name].description, "schema": {"type": "string"}}
                for header, name in (_HEADERS | {"Topolink-Notes": "notes"}).items()
            },
        },
    }
    | problems.described(502),
)
def picture(options: Annotated[PictureOptions, Query()], visit: Visiting) -> Response:
    transfer = ImageTransfer(visit, options)
    if options.format not in (images.own_format(transfer.original).lower(), "tiff"):
        raise ValueError("PNG cannot hold this picture's values as they are: ask for format=tiff")
    delivered, report = transfer.outcome()
    headers = {header: str(getattr(report, name)).lower() for header, name in _HEADERS.items()}
    if report.notes:
        headers["Topolink-Notes"] = ". ".join(report.notes)
    if not delivered:
        raise HTTPException(502, LOST, headers)
    return Response(images.encode(delivered, options.format.upper()), 200, headers, f"image/{options.format}")


@router.post(
    "/report",
    summary="Send an image, and get the report",
    response_description="What `topolink send --json` prints, with the settings and the model.",
    openapi_extra=_TAKES_AN_IMAGE,
    responses=_PROBLEMS,
)
def report(options: Chosen, visit: Visiting) -> Report:
    return ImageTransfer(visit, options).outcome()[1]


@router.post(
    "/rounds",
    summary="Send an image, and watch each round",
    response_class=LinesResponse,
    status_code=200,
    openapi_extra=_TAKES_AN_IMAGE,
    responses=_PROBLEMS
    | {
        200: {
            "description": "One JSON object a line: started, each round, then finished or failed. "
            "Closing the connection cancels the transfer.",
            "model": Event,
        }
    },
)
def rounds(options: Chosen, visit: Visiting) -> Response:
    events = ImageTransfer(visit, options).events()
    lines = _lines(next(events), events)  # what fails before the start still gets a status
    return LinesResponse(lines, headers={"X-Accel-Buffering": "no"}, background=BackgroundTask(events.close))


@router.get(
    "/samples/{name}",
    summary="Get a generated picture to send",
    response_class=PngResponse,
    response_description="A 768x512 PNG file.",
    responses=problems.described(422),
)
def sample(name: Annotated[str, Path(json_schema_extra={"enum": list(samples.SAMPLES)})]) -> Response:
    return PngResponse(sample_png(name), headers={"Cache-Control": "max-age=3600"})


@router.get("/health", summary="Check that the viewer is up", response_description="It is.")
async def health() -> dict[str, str]:
    return {"status": "serving"}


@cache
def sample_png(name: str) -> bytes:
    return images.encode(samples.sample(name))


def _lines(first: Event, rest: Generator[Event]) -> Iterator[str]:
    yield first.model_dump_json() + "\n"
    try:
        for event in rest:
            yield event.model_dump_json() + "\n"
    except (ValueError, ServiceError) as error:
        yield Failed(detail=str(error), status=problems.status_of(error)).model_dump_json() + "\n"
