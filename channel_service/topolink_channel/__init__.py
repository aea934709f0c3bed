"""The channel as a gRPC service."""
