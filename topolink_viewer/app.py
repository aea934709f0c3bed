"""The FastAPI app: its routes, and errors as sentences."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from topolink.rpc.calls import ServiceError

from . import air, api, complexes, guards, login, pages, problems, tiles
from .link import Link


def create_app(transmitter: str, receiver: str | None = None) -> FastAPI:
    """Both are HOST:PORT; `receiver` overrides the address that the transmitter names for it."""
    app = FastAPI(
        title="topolink",
        summary="Send an image or a complex over the emulated radio channel. Nothing is kept.",
        version=version("topolink"),
        docs_url=None,  # FastAPI's own pages load scripts from other hosts
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(login.require_token)],
    )
    app.state.link = Link(transmitter, receiver)
    app.add_middleware(guards.DropStalledReaders)
    app.add_middleware(guards.OwnSiteOnly)
    app.include_router(api.router)
    app.include_router(tiles.router)
    app.include_router(complexes.router)
    app.include_router(air.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (ValueError, ServiceError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, problems.explain)
    return app
