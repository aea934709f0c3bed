"""HOST:PORT, where an IPv6 host stands in brackets."""


def join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split(address: str, option: str) -> tuple[str, int]:
    """The host, which may be empty, and the port. `option` names the address in an error."""
    host, _, port = address.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{option} must be HOST:PORT, got {address!r}")
    return bare(host), int(port)


def bare(host: str) -> str:
    return host.removeprefix("[").removesuffix("]")
