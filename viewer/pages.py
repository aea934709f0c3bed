"""The page for images, and the one that shows the OpenAPI document."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from topolink import limits, samples, settings

from . import shell
from .schemas import REMOTE_DETECTORS

router = APIRouter(include_in_schema=False)


@router.get("/")
def images() -> HTMLResponse:
    body = shell.fill(
        "templates/images.html",
        samples="".join(shell.fill("templates/sample.html", name=name) for name in samples.SAMPLES),
        codecs=shell.choices(settings.CODECS),
        detectors=shell.choices(REMOTE_DETECTORS),
        schemes=shell.choices(settings.HARQ_SCHEMES),
        channel=shell.channel_fields(),
        target_psnr=f"{settings.DEFAULT_TARGET_PSNR:g}",
        rounds=settings.DEFAULT_ROUNDS,
        slot=settings.DEFAULT_SLOT,
        max_upload_bytes=limits.MAX_UPLOAD_BYTES,
    )
    return shell.page("/", "images", body)


@router.get("/docs")
def docs() -> HTMLResponse:
    return shell.page("/docs", "docs", shell.fill("templates/docs.html"))
