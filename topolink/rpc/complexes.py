"""Complexes as protobuf messages, and back."""

import numpy as np
from google.protobuf.message import DecodeError

from topolink.sources.complexes.cochains import Complex, Recovery
from topolink.sources.complexes.skeleton import Skeleton, grouped
from topolink.sources.complexes.sums import Terms

from .v1 import complex_pb2


def write_complex(payload: Complex) -> bytes:
    return _pack(payload).SerializeToString()


def read_complex(data: bytes) -> Complex:
    try:
        return _unpack(complex_pb2.Complex.FromString(data))
    except DecodeError:
        raise ValueError("the upload is not a Complex message") from None


def write_recovery(recovery: Recovery | None) -> bytes:
    if recovery is None:
        return b""
    return complex_pb2.Recovery(
        complex=_pack(recovery.complex),
        confidence=recovery.confidence.tolist(),
        suspicion=recovery.suspicion.tolist(),
    ).SerializeToString()


def read_recovery(data: bytes) -> Recovery | None:
    message = complex_pb2.Recovery.FromString(data)
    if not message.HasField("complex"):
        return None
    confidence, suspicion = (np.array(each, np.float32) for each in (message.confidence, message.suspicion))
    return Recovery(_unpack(message.complex), confidence, suspicion)


def _pack(payload: Complex) -> complex_pb2.Complex:
    facets = payload.skeleton.facets
    return complex_pb2.Complex(
        facet_sizes=np.diff(facets.indptr).tolist(),
        facet_vertices=facets.indices.tolist(),
        values=payload.values.tolist(),
        table=_pack_table(payload.terms) if payload.terms else None,
    )


def _pack_table(terms: Terms) -> complex_pb2.Table:
    return complex_pb2.Table(
        group_sizes=np.diff(terms.groups.indptr).tolist(),
        group_vertices=terms.groups.indices.tolist(),
        values=terms.values.tolist(),
    )


def _unpack(message: complex_pb2.Complex) -> Complex:
    facets = grouped(np.array(message.facet_sizes), np.array(message.facet_vertices))
    skeleton, values, table = Skeleton(facets), np.array(message.values), message.table
    if not message.HasField("table"):
        return Complex(skeleton, values)
    terms = Terms(
        grouped(np.array(table.group_sizes), np.array(table.group_vertices)), np.array(table.values)
    )
    payload = Complex(skeleton, values, terms=terms)
    if not np.allclose(terms.sums(skeleton), values, atol=0):
        raise ValueError("the values are not the sums of the table's groups")
    return payload
