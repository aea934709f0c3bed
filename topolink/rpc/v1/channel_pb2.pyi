from topolink.rpc.v1 import link_pb2 as _link_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CarryRequest(_message.Message):
    __slots__ = ("opening", "chunk")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    opening: Opening
    chunk: _link_pb2.BurstChunk
    def __init__(self, opening: _Optional[_Union[Opening, _Mapping]] = ..., chunk: _Optional[_Union[_link_pb2.BurstChunk, _Mapping]] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ("setup", "weather")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    setup: _link_pb2.Setup
    weather: _link_pb2.Weather
    def __init__(self, setup: _Optional[_Union[_link_pb2.Setup, _Mapping]] = ..., weather: _Optional[_Union[_link_pb2.Weather, _Mapping]] = ...) -> None: ...

class CarryResponse(_message.Message):
    __slots__ = ("feedback",)
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    feedback: _link_pb2.Feedback
    def __init__(self, feedback: _Optional[_Union[_link_pb2.Feedback, _Mapping]] = ...) -> None: ...
