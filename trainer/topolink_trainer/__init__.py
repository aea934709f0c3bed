"""Training in PyTorch, and export to ONNX."""

import topolink  # noqa: F401  (switches telemetry off before any library loads)
