"""The FastAPI app: its routes, and errors as sentences."""

from importlib.metadata import version
from pathlib import Path

import grpc
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from topolink.rpc.calls import ServiceError

from . import api, complexes, guards, login, pages
from .link import Link

_STATUSES = {grpc.StatusCode.RESOURCE_EXHAUSTED: 429, grpc.StatusCode.DEADLINE_EXCEEDED: 504}


def create_app(transmitter: str, receiver: str | None = None) -> FastAPI:
    """Both are HOST:PORT; `receiver` overrides the address that the transmitter names for it."""
    app = FastAPI(
        title="topolink",
        summary="Send an image over the emulated radio channel. The viewer keeps nothing between requests.",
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
    app.include_router(complexes.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (ValueError, ServiceError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        case RequestValidationError():
            faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
            return JSONResponse({"detail": "; ".join(faults)}, 422)
        case ServiceError():
            return JSONResponse({"detail": str(error)}, _STATUSES.get(error.code, 503))
    return JSONResponse({"detail": str(error)}, 422)
