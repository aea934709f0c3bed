"""Asks for the services' token, if they have one: as the password of HTTP Basic, under any user name."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBasic, HTTPBasicCredentials

from topolink.rpc import security

_OPEN_TO_ALL = "/api/health"
_basic = HTTPBasic(auto_error=False, description=f"Only if {security.TOKEN} is set: it is the password.")


async def require_token(
    request: Request, given: Annotated[HTTPBasicCredentials | None, Depends(_basic)]
) -> None:
    if request.url.path != _OPEN_TO_ALL and not security.admits(given.password if given else ""):
        raise HTTPException(
            401, "give the token as the password", {"WWW-Authenticate": 'Basic realm="topolink"'}
        )
