"""The web viewer: a client of the gRPC services like any other, with an HTTP API and static pages."""
