"""TLS and a shared token, for services that do not listen on loopback. The environment sets both."""

import hmac
import os
from pathlib import Path
from typing import Any

import grpc

TOKEN, CERTIFICATE, KEY, TRUSTED = (f"TOPOLINK_{name}" for name in ("TOKEN", "TLS_CERT", "TLS_KEY", "TLS_CA"))
_OPEN_TO_ALL = "/grpc.health.v1.Health/Check"


def token() -> str:
    found = os.environ.get(TOKEN, "")
    if not (found.isascii() and found.isprintable()) or " " in found:
        raise ValueError(f"{TOKEN} may hold only letters, digits and punctuation of ASCII")
    return found


def admits(offered: str) -> bool:
    return not token() or hmac.compare_digest(offered.encode(), token().encode())


def metadata() -> list[tuple[str, str]]:
    return [("authorization", f"Bearer {token()}")] if token() else []


def identity() -> tuple[str, str] | None:
    """The paths of a server's key and certificate, if it is to speak TLS."""
    key, certificate = os.environ.get(KEY), os.environ.get(CERTIFICATE)
    if bool(key) != bool(certificate):
        raise ValueError(f"TLS needs both {CERTIFICATE} and {KEY}")
    return (key, certificate) if key and certificate else None


def open_channel(address: str, options: list[tuple[str, Any]]) -> grpc.Channel:
    """With TLS if there is a certificate to trust: an authority's, or else a service's own."""
    if trusted := os.environ.get(TRUSTED) or os.environ.get(CERTIFICATE):
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(trusted).read_bytes()), options)
    return grpc.insecure_channel(address, options)


def add_port(server: grpc.Server, address: str) -> int:
    if paths := identity():
        key, certificate = (Path(path).read_bytes() for path in paths)
        return server.add_secure_port(address, grpc.ssl_server_credentials([(key, certificate)]))
    return server.add_insecure_port(address)


class Gate(grpc.ServerInterceptor):
    """Refuses every call without the token, but for health checks."""

    def __init__(self) -> None:
        token()  # a token that cannot be sent stops the service now

    def intercept_service(self, continuation: Any, details: Any) -> Any:
        offered = dict(details.invocation_metadata).get("authorization", "").removeprefix("Bearer ")
        if details.method == _OPEN_TO_ALL or admits(offered):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong")
        )
