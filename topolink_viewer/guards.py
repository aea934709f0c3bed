"""What every request passes first: the checks on who asks, and the limit on a reader that stalls."""

import asyncio
import ipaddress
import logging
import os
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from topolink import limits
from topolink.rpc import security

from . import problems

HOSTS = "TOPOLINK_VIEWER_HOSTS"
_PRIVATE_DOMAINS = (".localhost", ".local", ".lan", ".internal", ".home.arpa")  # nobody can register these
_PIECE_BYTES = 1 << 16

logger = logging.getLogger(__name__)


class OwnSiteOnly:
    """Refuses pages of other sites, whether they call across origins or point a name of theirs at us."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._named = app, set(os.environ.get(HOSTS, "").lower().replace(",", " ").split())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (problems.response(refusal, 403) if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        if not self._is_ours(host := _name_in(headers.get("host", ""))):
            return f"this viewer does not answer to the name {host}: add it to {HOSTS}"
        if not scope["path"].startswith("/static/") and _from_other_site(scope["method"], headers):
            return "pages of other sites may not use this viewer"
        return None

    def _is_ours(self, host: str) -> bool:
        if security.token() or security.identity():  # a foreign name gets neither password nor certificate
            return True
        with suppress(ValueError):
            return bool(ipaddress.ip_address(host))
        return "." not in host or host.endswith(_PRIVATE_DOMAINS) or host in self._named


def _name_in(authority: str) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{authority}").hostname or "").removesuffix(".")
    return authority


def _from_other_site(method: str, headers: Headers) -> bool:
    """Browsers send no Sec-Fetch-Site to plain HTTP on a LAN, and a proxy may have replaced Host."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if method != "GET" and site in ("cross-site", "same-site"):
        return True
    # Another site's page cannot add either X- header: that needs a preflight, which is never granted.
    if origin is None or site == "same-origin" or "x-requested-with" in headers:
        return False
    return origin.partition("://")[2] not in (headers.get("host"), headers.get("x-forwarded-host"))


class DropStalledReaders:
    """Ends a response whose reader has taken nothing for STALL_S, so that it gives up its place."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        clock = asyncio.get_running_loop().time
        deadline = clock() + limits.TRANSFER_TIMEOUT_S + limits.STALL_S

        async def send_in_pieces(message: Message) -> None:
            if "body" not in message:
                return await send(message)
            body = message["body"]
            for start in range(0, len(body) or 1, _PIECE_BYTES):  # so that a slow reader shows progress
                more = message.get("more_body", False) or start + _PIECE_BYTES < len(body)
                patience.reschedule(min(deadline, clock() + limits.STALL_S))
                await send({**message, "body": body[start : start + _PIECE_BYTES], "more_body": more})
            patience.reschedule(deadline)

        try:
            async with asyncio.timeout_at(deadline) as patience:
                await self._app(scope, receive, send_in_pieces)
        except TimeoutError:
            logger.warning("the reader of %s stalled or ran out of time", scope["path"])
