"""The services' Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

TRANSFERS = Counter("topolink_transfers", "Transfers that have ended", ["service", "outcome"])
UNDER_WAY = Gauge("topolink_transfers_under_way", "Transfers now running", ["service"])
ROUNDS = Counter("topolink_rounds", "Rounds that the receiver has answered", ["verdict"])
CHANNEL_USES = Counter("topolink_channel_uses", "Complex symbols that the channel has carried")
STAGE_SECONDS = Histogram("topolink_stage_seconds", "Time that one round spends in a stage", ["stage"])
