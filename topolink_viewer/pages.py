"""The page for images, and the one that shows the OpenAPI document."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from topolink import limits, parts, samples, settings

from . import shell

router = APIRouter(include_in_schema=False)


@router.get("/")
def images() -> HTMLResponse:
    body = shell.fill(
        "templates/images.html",
        samples="".join(shell.fill("templates/sample.html", name=name) for name in samples.SAMPLES),
        codecs=shell.choices(_offered(parts.CODECS, lambda codec: codec.source == settings.PICTURE)),
        detectors=shell.choices(
            _offered(parts.DETECTORS, lambda each: not getattr(each, "needs_original", False))
        ),
        schemes=shell.choices(parts.POLICIES),
        channel=shell.channel_fields(),
        target_psnr=f"{settings.DEFAULT_TARGET_PSNR:g}",
        rounds=settings.DEFAULT_ROUNDS,
        slot=settings.DEFAULT_SLOT,
        max_upload_bytes=limits.MAX_UPLOAD_BYTES,
    )
    return shell.page("/", "images", body)


def _offered(registry: parts.Registry, usable: Callable[[Any], bool]) -> list[str]:
    return [name for name in registry if usable(registry.find(name))]


@router.get("/docs")
def docs() -> HTMLResponse:
    return shell.page("/docs", "docs", shell.fill("templates/docs.html"))
