"""The page for images, and the one that shows the OpenAPI document."""

from html import escape

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from topolink import limits, parts, samples, settings
from topolink.codecs.base import Codec
from topolink.detectors.base import Detector

from . import shell

router = APIRouter(include_in_schema=False)


@router.get("/")
def images() -> HTMLResponse:
    body = shell.fill(
        "templates/images.html",
        samples="".join(shell.fill("templates/sample.html", name=name) for name in samples.SAMPLES),
        codecs=shell.choices(_codecs()),
        detectors="".join(
            f'<option data-when="codec={escape("|".join(codecs))}">{escape(name)}</option>'
            for name, codecs in detectors().items()
        ),
        schemes=shell.choices(parts.POLICIES),
        channel=shell.channel_fields(),
        target_psnr=f"{settings.DEFAULT_TARGET_PSNR:g}",
        rounds=settings.DEFAULT_ROUNDS,
        max_upload_bytes=limits.MAX_UPLOAD_BYTES,
    )
    return shell.page("/", "images", body)


@router.get("/docs")
def docs() -> HTMLResponse:
    rows = (
        f"<dt><code>{escape(name)}</code></dt><dd>{escape(', '.join(codecs))}</dd>"
        for name, codecs in detectors().items()
    )
    return shell.page("/docs", "docs", shell.fill("templates/docs.html", detectors="".join(rows)))


def detectors() -> dict[str, list[str]]:
    """The detectors that a service can run, each with the codecs that it suits."""
    every = {name: parts.DETECTORS.find(name) for name in parts.DETECTORS}
    return {
        name: [codec for codec, part in _codecs().items() if getattr(detector, "suits", Detector.suits)(part)]
        for name, detector in every.items()
        if not getattr(detector, "needs_original", False)
    }


def _codecs() -> dict[str, Codec]:
    every = {name: parts.CODECS.find(name) for name in parts.CODECS}
    return {name: codec for name, codec in every.items() if codec.source == settings.PICTURE}
