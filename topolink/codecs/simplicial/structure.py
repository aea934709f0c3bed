"""Groups as bits, and back: each one's size, how many of its vertices are known, and which."""

import constriction
import numpy as np
from scipy import sparse

from topolink import limits
from topolink.sources.complexes.skeleton import grouped

from . import digits

model, queue = constriction.stream.model, constriction.stream.queue
_WORD = np.dtype("<u4")
_FACETS = model.Uniform(limits.MAX_EXPANSION + 1)
_ANY = model.Uniform()  # of a size given with each symbol, which must be 2 or more
_SIZES = model.Categorical(1 / (16 + np.arange(limits.MAX_GROUP) ** 2.0) ** 2, perfect=False)


def encode(groups: sparse.csr_array, values: np.ndarray | None = None) -> bytes:
    """The groups of a `group_matrix` and, if given, a value for each."""
    starts, members = groups.indptr, groups.indices
    sizes = np.diff(starts)
    named = np.r_[0, np.maximum.accumulate(members)[starts[1:-1] - 1] + 1]  # by the groups before each
    is_known = members < named.repeat(sizes)
    known = np.add.reduceat(is_known, starts[:-1], dtype=np.int32)
    encoder = queue.RangeEncoder()
    encoder.encode(len(sizes), _FACETS)
    encoder.encode(_int32(sizes - 1), _SIZES)
    encoder.encode(known, _ANY, _int32(sizes + 1))
    encoder.encode(_int32(members[is_known]), _ANY, _int32(named.repeat(known) + 1))
    if values is not None:
        digits.encode(values, encoder)
    return encoder.get_compressed().astype(_WORD).tobytes()


def decode(bits: bytes, with_values: bool = False) -> tuple[sparse.csr_array, np.ndarray]:
    decoder = queue.RangeDecoder(np.frombuffer(bits, _WORD).astype(np.uint32))
    try:
        sizes = decoder.decode(_SIZES, decoder.decode(_FACETS)) + 1
        limits.check_expansion(int(sizes.sum()))
        known = decoder.decode(_ANY, _int32(sizes + 1))
        named = np.cumsum(sizes - known) - (sizes - known)
        old = decoder.decode(_ANY, _int32(np.maximum(named.repeat(known) + 1, 2)))
        values = digits.decode(decoder, len(sizes)) if with_values else np.zeros(0)
    except AssertionError:  # how constriction reports data that no encoder wrote
        raise ValueError("the bits received are not a complex") from None
    is_known = np.arange(sizes.sum()) < (np.cumsum(sizes) - sizes + known).repeat(sizes)
    members = np.cumsum(~is_known) - 1
    members[is_known] = old
    return grouped(sizes, members), values


def _int32(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int32)
