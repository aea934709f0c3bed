"""Ordered-statistics decoding (Fossorier and Lin, 1995): a second try for tiny blocks.

Belief propagation is far from the best decoder on a graph of a few hundred bits. This one trusts the most
reliable bits that determine a codeword, and tries every way of flipping up to two of them.
"""

import numpy as np

from topolink.kernels import kernel
from topolink.radio.modem import ldpc

MAX_BITS = 528  # The gain has faded by this length, and the cost grows with its cube.
FLIPPED = 128  # Only so many of the least reliable trusted bits are ever flipped.


@kernel
def _reduce(generator: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """Gauss-Jordan elimination in place, on the first independent columns in `preference`; returns those."""
    rows, width = generator.shape
    pivots = np.empty(rows, np.int64)
    done = 0
    for column in preference:
        found = done + generator[done:, column].argmax()
        if not generator[found, column]:
            continue
        pivot = generator[found].copy()
        for row in range(rows):
            if generator[row, column]:
                for z in range(width):
                    generator[row, z] ^= pivot[z]
        for z in range(width):
            generator[found, z] = generator[done, z]
            generator[done, z] = pivot[z]
        pivots[done] = column
        done += 1
        if done == rows:
            break
    return pivots


def _generator(shifts: np.ndarray, n_info: int, size: int, columns: np.ndarray) -> np.ndarray:
    """The codeword of each single information bit, cut down to `columns` and flattened."""
    units = np.eye(n_info, dtype=np.uint8)[:, :, None] * (np.arange(size) == 0)
    words = np.stack([ldpc.encode(unit, shifts)[columns] for unit in units])
    return np.concatenate([np.roll(words, shift, axis=2) for shift in range(size)]).reshape(n_info * size, -1)


def _best_nearby(generator: np.ndarray, llrs: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """The likeliest codeword within two flips of the bits that `guide` is surest of."""
    pivots = _reduce(generator, np.argsort(-np.abs(guide)))
    trusted = np.bitwise_xor.reduce(generator[guide[pivots] < 0])
    flips = np.vstack([np.zeros_like(trusted), generator[-FLIPPED:]])
    signs = 1 - 2 * flips.astype(np.float32)
    correlation = (signs * np.where(trusted, -llrs, llrs)) @ signs.T
    first, second = divmod(correlation.argmax(), len(flips))
    return trusted ^ flips[first] ^ flips[second]


def decode(llrs: np.ndarray, beliefs: np.ndarray, shifts: np.ndarray) -> np.ndarray | None:
    """The information bits of the likeliest codeword found, unless a random codeword would fit as well.

    Args:
        llrs: (columns, size) from the channel.
        beliefs: (core columns, size) LLRs where belief propagation ended.
        shifts: The code.
    """
    (core, size), n_info = beliefs.shape, len(llrs) - len(shifts)
    columns = np.flatnonzero((np.arange(len(llrs)) < core) | llrs.any(axis=1))
    generator, heard = _generator(shifts, n_info, size, columns), llrs[columns].ravel()
    guides = heard, np.concatenate([beliefs.ravel(), heard[beliefs.size :]])
    words = np.stack([_best_nearby(generator, heard, guide) for guide in guides])
    evidence = (1 - np.logaddexp(0, np.where(words, heard, -heard)) / np.log(2)).sum(axis=1)  # In bits.
    n_bits = len(generator)
    return words[evidence.argmax(), :n_bits] if evidence.max() > n_bits - 1 else None


def warm_up() -> None:
    """Load the kernel, which only a block that just fails would reach."""
    _reduce(np.eye(2, dtype=np.uint8), np.arange(2))
