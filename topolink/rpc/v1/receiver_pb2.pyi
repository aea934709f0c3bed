from topolink.rpc.v1 import link_pb2 as _link_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReceiveRequest(_message.Message):
    __slots__ = ("setup", "chunk")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    setup: _link_pb2.Setup
    chunk: _link_pb2.BurstChunk
    def __init__(self, setup: _Optional[_Union[_link_pb2.Setup, _Mapping]] = ..., chunk: _Optional[_Union[_link_pb2.BurstChunk, _Mapping]] = ...) -> None: ...

class ReceiveResponse(_message.Message):
    __slots__ = ("feedback",)
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    feedback: _link_pb2.Feedback
    def __init__(self, feedback: _Optional[_Union[_link_pb2.Feedback, _Mapping]] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("transfer_id",)
    TRANSFER_ID_FIELD_NUMBER: _ClassVar[int]
    transfer_id: str
    def __init__(self, transfer_id: _Optional[str] = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("png", "view")
    PNG_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    png: bytes
    view: RoundView
    def __init__(self, png: _Optional[bytes] = ..., view: _Optional[_Union[RoundView, _Mapping]] = ...) -> None: ...

class RoundView(_message.Message):
    __slots__ = ("round_index", "digital_symbols", "analog_symbols", "gains", "spent", "spent_columns", "blank")
    ROUND_INDEX_FIELD_NUMBER: _ClassVar[int]
    DIGITAL_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    ANALOG_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    GAINS_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    SPENT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    BLANK_FIELD_NUMBER: _ClassVar[int]
    round_index: int
    digital_symbols: _containers.RepeatedScalarFieldContainer[float]
    analog_symbols: _containers.RepeatedScalarFieldContainer[float]
    gains: _containers.RepeatedScalarFieldContainer[float]
    spent: _containers.RepeatedScalarFieldContainer[float]
    spent_columns: int
    blank: bool
    def __init__(self, round_index: _Optional[int] = ..., digital_symbols: _Optional[_Iterable[float]] = ..., analog_symbols: _Optional[_Iterable[float]] = ..., gains: _Optional[_Iterable[float]] = ..., spent: _Optional[_Iterable[float]] = ..., spent_columns: _Optional[int] = ..., blank: _Optional[bool] = ...) -> None: ...

class FetchRequest(_message.Message):
    __slots__ = ("transfer_id", "raw", "tiff")
    TRANSFER_ID_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    TIFF_FIELD_NUMBER: _ClassVar[int]
    transfer_id: str
    raw: bool
    tiff: bool
    def __init__(self, transfer_id: _Optional[str] = ..., raw: _Optional[bool] = ..., tiff: _Optional[bool] = ...) -> None: ...

class FetchResponse(_message.Message):
    __slots__ = ("data", "raw_scale")
    DATA_FIELD_NUMBER: _ClassVar[int]
    RAW_SCALE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    raw_scale: bytes
    def __init__(self, data: _Optional[bytes] = ..., raw_scale: _Optional[bytes] = ...) -> None: ...
