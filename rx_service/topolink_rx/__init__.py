"""The receiver as a gRPC service."""
