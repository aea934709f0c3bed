"""Cut a payload into equal code blocks, each with its CRC."""

import binascii
from typing import NamedTuple

import numpy as np

SHORT_BYTES = 256  # Payloads up to this size use the short family of graphs, and a 16-bit CRC.
MAX_BLOCK_BYTES = 16384


class Blocks(NamedTuple):
    """How a payload is cut: into `number` blocks of `data_bytes`, then a CRC, then padding to `bits`."""

    family: str
    number: int
    data_bytes: int
    bits: int

    def checksum(self, data: bytes) -> bytes:
        if self.family == "short":
            return binascii.crc_hqx(data, 0xFFFF).to_bytes(2)
        return binascii.crc32(data).to_bytes(4)

    def seal(self, data: bytes) -> np.ndarray:
        """The (bits,) uint8 of a block, from its data, which in the last block may be a few bytes short."""
        data = data.ljust(self.data_bytes, b"\0")
        return np.unpackbits(np.frombuffer(data + self.checksum(data), np.uint8), count=self.bits)

    def unseal(self, bits: np.ndarray) -> bytes | None:
        """The data of a block, or None if its CRC or padding is wrong."""
        data = np.packbits(bits)[: self.data_bytes].tobytes()
        return data if np.array_equal(self.seal(data), bits) else None


def cut(n_bytes: int) -> Blocks:
    if n_bytes < 1:
        raise ValueError(f"a payload must have at least 1 byte, got {n_bytes}")
    if n_bytes <= SHORT_BYTES:
        return Blocks("short", 1, n_bytes, 8 * (n_bytes + 2))
    number = -(-n_bytes // MAX_BLOCK_BYTES)
    data_bytes = -(-n_bytes // number)
    return Blocks("long", number, data_bytes, 8 * (data_bytes + data_bytes % 2 + 4))
