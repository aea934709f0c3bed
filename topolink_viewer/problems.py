"""Errors as the HTTP API tells them: a status, and one sentence."""

from collections.abc import Mapping
from typing import Any

import grpc
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from topolink.rpc.calls import ServiceError

from .schemas import Problem

HEADER = "Topolink-Problem"
_HEADER_LENGTH = 1000
_STATUSES = {grpc.StatusCode.RESOURCE_EXHAUSTED: 429, grpc.StatusCode.DEADLINE_EXCEEDED: 504}
_KINDS = {"int_parsing": "a whole number", "float_parsing": "a number", "bool_parsing": "true or false"}
_MEANINGS = {
    413: "The upload is too large.",
    422: "An option or the upload is not usable.",
    429: "Too many transfers are under way.",
    502: "The picture was lost on the channel. The headers still hold its figures.",
    503: "A service is down, or refused the transfer.",
}


def described(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's OpenAPI description."""
    content = {"application/json": {"schema": Problem.model_json_schema()}}
    headers = {HEADER: {"description": "The body's detail, in ASCII.", "schema": {"type": "string"}}}
    return {
        each: {"description": _MEANINGS[each], "content": content, "headers": headers} for each in statuses
    }


def status_of(error: Exception) -> int:
    return _STATUSES.get(error.code, 503) if isinstance(error, ServiceError) else 422


def as_header(text: str) -> str:
    return text.encode("unicode_escape").decode()[:_HEADER_LENGTH].strip()


def response(detail: str, status: int, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """The header is for clients that drop a failure's body, as `curl --fail` does."""
    return JSONResponse({"detail": detail}, status, {**(headers or {}), HEADER: as_header(detail)})


async def explain(_: object, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return response(error.detail, error.status_code, error.headers)
        case RequestValidationError():
            return response("; ".join(map(_fault, error.errors())), 422)
    return response(str(error), status_of(error))


def _fault(fault: dict[str, Any]) -> str:
    name, kind = fault["loc"][-1], _KINDS.get(fault["type"])
    return f"{name} must be {kind}, got {fault['input']!r}" if kind else f"{name}: {fault['msg']}"
