"""The transmitter as a gRPC service."""
