"""Named whole numbers <-> bytes, the first field in the highest bits."""

from collections.abc import Mapping


def size(widths: Mapping[str, int]) -> int:
    """In bytes."""
    return -(-sum(widths.values()) // 8)


def pack(widths: Mapping[str, int], values: Mapping[str, int]) -> bytes:
    number = 0
    for name, width in widths.items():
        if not 0 <= values[name] < 1 << width:
            raise ValueError(
                f"the header holds a {name} from 0 to {(1 << width) - 1:,}, got {values[name]:,}"
            )
        number = number << width | int(values[name])
    return (number << -sum(widths.values()) % 8).to_bytes(size(widths))


def unpack(widths: Mapping[str, int], data: bytes) -> dict[str, int]:
    """From the start of `data`."""
    number, left, values = int.from_bytes(data), 8 * len(data), {}
    for name, width in widths.items():
        left -= width
        values[name] = number >> left & (1 << width) - 1
    return values
