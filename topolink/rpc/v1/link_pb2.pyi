from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Settings(_message.Message):
    __slots__ = ("ratio", "target_psnr", "max_ratio", "rounds", "expected_snr_db", "channel", "slot", "perfect_csi", "codec", "detector", "harq", "margin_db", "keep_features", "waveform")
    RATIO_FIELD_NUMBER: _ClassVar[int]
    TARGET_PSNR_FIELD_NUMBER: _ClassVar[int]
    MAX_RATIO_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_SNR_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    PERFECT_CSI_FIELD_NUMBER: _ClassVar[int]
    CODEC_FIELD_NUMBER: _ClassVar[int]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    HARQ_FIELD_NUMBER: _ClassVar[int]
    MARGIN_DB_FIELD_NUMBER: _ClassVar[int]
    KEEP_FEATURES_FIELD_NUMBER: _ClassVar[int]
    WAVEFORM_FIELD_NUMBER: _ClassVar[int]
    ratio: float
    target_psnr: float
    max_ratio: float
    rounds: int
    expected_snr_db: float
    channel: str
    slot: int
    perfect_csi: bool
    codec: str
    detector: str
    harq: str
    margin_db: float
    keep_features: str
    waveform: str
    def __init__(self, ratio: _Optional[float] = ..., target_psnr: _Optional[float] = ..., max_ratio: _Optional[float] = ..., rounds: _Optional[int] = ..., expected_snr_db: _Optional[float] = ..., channel: _Optional[str] = ..., slot: _Optional[int] = ..., perfect_csi: _Optional[bool] = ..., codec: _Optional[str] = ..., detector: _Optional[str] = ..., harq: _Optional[str] = ..., margin_db: _Optional[float] = ..., keep_features: _Optional[str] = ..., waveform: _Optional[str] = ...) -> None: ...

class Weather(_message.Message):
    __slots__ = ("snr_db", "seed", "missing", "distorted")
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    DISTORTED_FIELD_NUMBER: _ClassVar[int]
    snr_db: float
    seed: int
    missing: float
    distorted: float
    def __init__(self, snr_db: _Optional[float] = ..., seed: _Optional[int] = ..., missing: _Optional[float] = ..., distorted: _Optional[float] = ...) -> None: ...

class Setup(_message.Message):
    __slots__ = ("transfer_id", "model", "height", "width", "settings", "watched", "simplices", "pixel_format", "budget", "fading", "unit_gain")
    TRANSFER_ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    WATCHED_FIELD_NUMBER: _ClassVar[int]
    SIMPLICES_FIELD_NUMBER: _ClassVar[int]
    PIXEL_FORMAT_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    FADING_FIELD_NUMBER: _ClassVar[int]
    UNIT_GAIN_FIELD_NUMBER: _ClassVar[int]
    transfer_id: str
    model: str
    height: int
    width: int
    settings: Settings
    watched: bool
    simplices: _containers.RepeatedScalarFieldContainer[int]
    pixel_format: str
    budget: int
    fading: bool
    unit_gain: bool
    def __init__(self, transfer_id: _Optional[str] = ..., model: _Optional[str] = ..., height: _Optional[int] = ..., width: _Optional[int] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., watched: _Optional[bool] = ..., simplices: _Optional[_Iterable[int]] = ..., pixel_format: _Optional[str] = ..., budget: _Optional[int] = ..., fading: _Optional[bool] = ..., unit_gain: _Optional[bool] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("round_index", "pilots", "message_bytes", "order", "digital_start", "digital", "analog_index", "analog_snr_db", "analog", "complete")
    ROUND_INDEX_FIELD_NUMBER: _ClassVar[int]
    PILOTS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DIGITAL_START_FIELD_NUMBER: _ClassVar[int]
    DIGITAL_FIELD_NUMBER: _ClassVar[int]
    ANALOG_INDEX_FIELD_NUMBER: _ClassVar[int]
    ANALOG_SNR_DB_FIELD_NUMBER: _ClassVar[int]
    ANALOG_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    round_index: int
    pilots: int
    message_bytes: int
    order: int
    digital_start: int
    digital: int
    analog_index: int
    analog_snr_db: int
    analog: int
    complete: bool
    def __init__(self, round_index: _Optional[int] = ..., pilots: _Optional[int] = ..., message_bytes: _Optional[int] = ..., order: _Optional[int] = ..., digital_start: _Optional[int] = ..., digital: _Optional[int] = ..., analog_index: _Optional[int] = ..., analog_snr_db: _Optional[int] = ..., analog: _Optional[int] = ..., complete: _Optional[bool] = ...) -> None: ...

class BurstChunk(_message.Message):
    __slots__ = ("frame", "symbol_count", "gain_count", "noise_power", "data")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_COUNT_FIELD_NUMBER: _ClassVar[int]
    GAIN_COUNT_FIELD_NUMBER: _ClassVar[int]
    NOISE_POWER_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    symbol_count: int
    gain_count: int
    noise_power: float
    data: bytes
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., symbol_count: _Optional[int] = ..., gain_count: _Optional[int] = ..., noise_power: _Optional[float] = ..., data: _Optional[bytes] = ...) -> None: ...

class Estimate(_message.Message):
    __slots__ = ("psnr_db", "low_db", "high_db")
    PSNR_DB_FIELD_NUMBER: _ClassVar[int]
    LOW_DB_FIELD_NUMBER: _ClassVar[int]
    HIGH_DB_FIELD_NUMBER: _ClassVar[int]
    psnr_db: float
    low_db: float
    high_db: float
    def __init__(self, psnr_db: _Optional[float] = ..., low_db: _Optional[float] = ..., high_db: _Optional[float] = ...) -> None: ...

class Feedback(_message.Message):
    __slots__ = ("ack", "snr_db", "bits_decoded", "parity_wanted", "estimate", "channel_uses", "failing_tiles", "preview", "missed")
    ACK_FIELD_NUMBER: _ClassVar[int]
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    BITS_DECODED_FIELD_NUMBER: _ClassVar[int]
    PARITY_WANTED_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_USES_FIELD_NUMBER: _ClassVar[int]
    FAILING_TILES_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    ack: bool
    snr_db: float
    bits_decoded: bool
    parity_wanted: int
    estimate: Estimate
    channel_uses: int
    failing_tiles: _containers.RepeatedScalarFieldContainer[int]
    preview: bool
    missed: bool
    def __init__(self, ack: _Optional[bool] = ..., snr_db: _Optional[float] = ..., bits_decoded: _Optional[bool] = ..., parity_wanted: _Optional[int] = ..., estimate: _Optional[_Union[Estimate, _Mapping]] = ..., channel_uses: _Optional[int] = ..., failing_tiles: _Optional[_Iterable[int]] = ..., preview: _Optional[bool] = ..., missed: _Optional[bool] = ...) -> None: ...
