from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Complex(_message.Message):
    __slots__ = ("facet_sizes", "facet_vertices", "values", "table")
    FACET_SIZES_FIELD_NUMBER: _ClassVar[int]
    FACET_VERTICES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    facet_sizes: _containers.RepeatedScalarFieldContainer[int]
    facet_vertices: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    table: Table
    def __init__(self, facet_sizes: _Optional[_Iterable[int]] = ..., facet_vertices: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ..., table: _Optional[_Union[Table, _Mapping]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("group_sizes", "group_vertices", "values")
    GROUP_SIZES_FIELD_NUMBER: _ClassVar[int]
    GROUP_VERTICES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    group_sizes: _containers.RepeatedScalarFieldContainer[int]
    group_vertices: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, group_sizes: _Optional[_Iterable[int]] = ..., group_vertices: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Recovery(_message.Message):
    __slots__ = ("complex", "confidence", "suspicion")
    COMPLEX_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SUSPICION_FIELD_NUMBER: _ClassVar[int]
    complex: Complex
    confidence: _containers.RepeatedScalarFieldContainer[float]
    suspicion: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, complex: _Optional[_Union[Complex, _Mapping]] = ..., confidence: _Optional[_Iterable[float]] = ..., suspicion: _Optional[_Iterable[float]] = ...) -> None: ...
