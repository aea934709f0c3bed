"""Ports for services that must know each other's before they start."""

import socket


def free_in_a_row(count: int, start: int = 21_000) -> int:
    """The first of `count` free ports in a row, below those that the system hands out."""
    for first in range(start, 32_000, count):
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return first
    raise OSError("no free ports")
