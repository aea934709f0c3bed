"""The viewer's way to the services, and what it asks of a request before it uses them."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from topolink import limits, memory
from topolink.rpc.concurrency import ConcurrencyLimit, Reserve


class Link:
    """The addresses of the services, and the limit on transfers through them."""

    def __init__(self, transmitter: str, receiver: str | None) -> None:
        self.transmitter, self.receiver, self.limit = (
            transmitter,
            receiver,
            ConcurrencyLimit("viewer", memory.VIEWER),
        )


class Visit:
    """One request's upload. The gRPC calls made for it are cancelled when its sender hangs up."""

    def __init__(self, link: Link, upload: bytes, reserve: Reserve) -> None:
        self.link, self.upload, self.reserve = link, upload, reserve
        self._calls: list[Any] = []
        self._gone = False

    def follow(self, call: Any) -> None:
        self._calls.append(call)
        if self._gone:
            call.cancel()

    def end(self) -> None:
        self._gone = True
        for call in self._calls:
            call.cancel()


async def _visit(request: Request) -> AsyncIterator[Visit]:
    link: Link = request.app.state.link
    with link.limit.take() as reserve:
        visit = Visit(link, await read_upload(request, limits.MAX_UPLOAD_BYTES, reserve), reserve)

        async def end_on_hang_up() -> None:
            await request.receive()  # after the body, the only message left is the disconnect
            visit.end()

        watcher = asyncio.create_task(end_on_hang_up())
        try:
            yield visit
        finally:
            watcher.cancel()
            visit.end()


Visiting = Annotated[Visit, Depends(_visit)]


async def read_upload(request: Request, most_bytes: int, reserve: Reserve = lambda size: None) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, not a form: curl --data-binary @FILE")
    limit = f"{most_bytes // 10**6} MB" if most_bytes >= 10**6 else f"{most_bytes:,} bytes"
    too_large = HTTPException(413, f"the upload is above the limit of {limit}")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    upload = bytearray()
    try:
        async with asyncio.timeout(limits.STALL_S) as patience:
            async for piece in request.stream():
                upload += piece
                if len(upload) > most_bytes:
                    raise too_large
                reserve(2 * len(upload))  # it is copied once
                patience.reschedule(asyncio.get_running_loop().time() + limits.STALL_S)
    except TimeoutError:
        raise HTTPException(408, f"the upload stalled for {limits.STALL_S} s") from None
    if not upload:
        raise ValueError("the upload is empty")
    return bytes(upload)
