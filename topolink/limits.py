"""Every limit of the link, in one place."""

MAX_PIXELS = 64_000_000
MAX_SIDE = 16_384
MAX_UPLOAD_BYTES = 200_000_000
MAX_ROUNDS = 32
MAX_RATIO = 8
MAX_BURST_SYMBOLS = 100_000_000
MAX_PACKET_USES = 1_680_000  # one burst of the waveform ofdm
MAX_SILENCE = 512  # samples that the channel puts before it
SNR_RANGE_DB = (-40, 120)
FEATURE_RANGE = (2, 255)  # levels
TARGET_RANGE_DB = (5, 60)
MAX_DEEP_TARGET_DB = 55  # rounding a deeper picture to 256 levels alone leaves 58.9 dB
MAX_MARGIN_DB = 40
MAX_TRANSFERS = 8  # at once, in each service
RESULT_LIFETIME_S = 600
MAX_RESULTS = 256
MAX_RESULT_BYTES = 400_000_000
TRANSFER_TIMEOUT_S = 1800  # the largest picture, with features kept, on two slow cores
STALL_S = 25  # a caller that neither sends nor reads for this long loses its place
DRAIN_S = 20  # for transfers under way, when a service is told to stop
MAX_TABLE_BYTES = 50_000_000
MAX_GROUP = 100  # members; so many span 166,750 simplices
MAX_SIMPLICES = 500_000
MAX_EXPANSION = 2_000_000  # simplices, counted once in each group that holds them
MAX_USES_PER_SIMPLEX = 100_000  # and MAX_COMPLEX_USES in all
MAX_COMPLEX_USES = 20_000_000
VALUE_RANGE = (1e-9, 1e15)  # of a simplex, besides 0


def check_image_size(height: int, width: int) -> None:
    if min(height, width) < 1:
        raise ValueError(f"an image needs at least one pixel, got {width}x{height}")
    if height * width > MAX_PIXELS:
        raise ValueError(f"{width}x{height} is above the limit of {MAX_PIXELS // 10**6} megapixels")
    if max(height, width) > MAX_SIDE:
        raise ValueError(f"{width}x{height} is above the limit of {MAX_SIDE:,} pixels a side")


def check_group_size(members: int) -> None:
    if members > MAX_GROUP:
        raise ValueError(f"a group of {members:,} members is above the limit of {MAX_GROUP}")


def check_expansion(simplices: int) -> None:
    if simplices > MAX_EXPANSION:
        raise ValueError(
            f"the groups expand to {simplices:,} simplices with repeats, above the limit of {MAX_EXPANSION:,}"
        )


def check_simplex_count(simplices: int) -> None:
    if simplices > MAX_SIMPLICES:
        raise ValueError(f"the complex is above the limit of {MAX_SIMPLICES:,} simplices")
