#!/usr/bin/env python3
"""The containers' health check: `topolink-probe PORT` asks a gRPC service, `topolink-probe URL` the viewer.

It runs every few seconds, so it imports nothing of topolink.
"""

import sys

TIMEOUT_S = 8

target = sys.argv[1]
if target.startswith("http"):
    from urllib.request import ProxyHandler, build_opener

    build_opener(ProxyHandler({})).open(target, timeout=TIMEOUT_S)
else:
    import grpc

    options = [
        ("grpc.enable_http_proxy", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 100),
    ]
    with grpc.insecure_channel(f"127.0.0.1:{target}", options) as channel:
        answer = channel.unary_unary("/grpc.health.v1.Health/Check")(b"", TIMEOUT_S, wait_for_ready=True)
    sys.exit(answer != b"\x08\x01")  # status: SERVING
