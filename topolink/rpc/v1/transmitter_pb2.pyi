from topolink.rpc.v1 import link_pb2 as _link_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SendRequest(_message.Message):
    __slots__ = ("settings", "weather", "data", "raw_width", "watched", "raw_scale")
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    WEATHER_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    RAW_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WATCHED_FIELD_NUMBER: _ClassVar[int]
    RAW_SCALE_FIELD_NUMBER: _ClassVar[int]
    settings: _link_pb2.Settings
    weather: _link_pb2.Weather
    data: bytes
    raw_width: int
    watched: bool
    raw_scale: bytes
    def __init__(self, settings: _Optional[_Union[_link_pb2.Settings, _Mapping]] = ..., weather: _Optional[_Union[_link_pb2.Weather, _Mapping]] = ..., data: _Optional[bytes] = ..., raw_width: _Optional[int] = ..., watched: _Optional[bool] = ..., raw_scale: _Optional[bytes] = ...) -> None: ...

class SendResponse(_message.Message):
    __slots__ = ("started", "round")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    started: Started
    round: Round
    def __init__(self, started: _Optional[_Union[Started, _Mapping]] = ..., round: _Optional[_Union[Round, _Mapping]] = ...) -> None: ...

class Started(_message.Message):
    __slots__ = ("setup", "receiver", "seed", "notes", "needs_tiff")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    RECEIVER_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    NEEDS_TIFF_FIELD_NUMBER: _ClassVar[int]
    setup: _link_pb2.Setup
    receiver: str
    seed: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    needs_tiff: bool
    def __init__(self, setup: _Optional[_Union[_link_pb2.Setup, _Mapping]] = ..., receiver: _Optional[str] = ..., seed: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ..., needs_tiff: _Optional[bool] = ...) -> None: ...

class Round(_message.Message):
    __slots__ = ("index", "ack", "reason", "channel_uses", "pilots", "digital", "analog", "measured_snr_db", "estimate", "failing_tiles", "preview")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ACK_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_USES_FIELD_NUMBER: _ClassVar[int]
    PILOTS_FIELD_NUMBER: _ClassVar[int]
    DIGITAL_FIELD_NUMBER: _ClassVar[int]
    ANALOG_FIELD_NUMBER: _ClassVar[int]
    MEASURED_SNR_DB_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    FAILING_TILES_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    index: int
    ack: bool
    reason: str
    channel_uses: int
    pilots: int
    digital: int
    analog: int
    measured_snr_db: float
    estimate: _link_pb2.Estimate
    failing_tiles: _containers.RepeatedScalarFieldContainer[int]
    preview: bool
    def __init__(self, index: _Optional[int] = ..., ack: _Optional[bool] = ..., reason: _Optional[str] = ..., channel_uses: _Optional[int] = ..., pilots: _Optional[int] = ..., digital: _Optional[int] = ..., analog: _Optional[int] = ..., measured_snr_db: _Optional[float] = ..., estimate: _Optional[_Union[_link_pb2.Estimate, _Mapping]] = ..., failing_tiles: _Optional[_Iterable[int]] = ..., preview: _Optional[bool] = ...) -> None: ...
