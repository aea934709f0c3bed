"""The frame around every page: head, navigation, and a policy that loads nothing from other hosts."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from fastapi.responses import HTMLResponse

from topolink import parts
from topolink.settings import DEFAULT_SNR_DB

_NAVIGATION = {"/": "Images", "/complexes": "Complexes", "/air": "On the air", "/docs": "API"}
_CHAINS = ("rician(k_db=6)", "rayleigh(doppler=1e-4)", "clip(1.5)+rayleigh", "jammer(duty=0.1)+impulses")
_POLICY = "default-src 'self'; img-src 'self' blob:; media-src blob:; base-uri 'none'; frame-ancestors 'none'"


def page(path: str, name: str, body: str) -> HTMLResponse:
    """`body` as the page at `path`, with static/NAME.css and the module static/NAME.js."""
    links = (
        f'<a href="{target}"{" aria-current=page" * (target == path)}>{label}</a>'
        for target, label in _NAVIGATION.items()
    )
    html = fill("templates/shell.html", title=_NAVIGATION[path], name=name, links="".join(links), body=body)
    return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})


def fill(file: str, **fields: object) -> str:
    """A file of the viewer, with each $field replaced by its HTML."""
    return Template((Path(__file__).parent / file).read_text("utf-8")).substitute(fields)


def channel_fields() -> str:
    return fill(
        "templates/channel.html", snr_db=f"{DEFAULT_SNR_DB:g}", chains=choices([*_CHAINS, *parts.CHANNELS])
    )


def choices(names: Iterable[str]) -> str:
    return "".join(f"<option>{escape(name)}</option>" for name in names)
