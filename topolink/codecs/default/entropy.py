"""The parts of constriction in use. Its submodules are attributes, which `import` cannot reach."""

from typing import TypeAlias

from constriction import stream

Categorical: TypeAlias = stream.model.Categorical
Uniform: TypeAlias = stream.model.Uniform
RangeEncoder: TypeAlias = stream.queue.RangeEncoder
RangeDecoder: TypeAlias = stream.queue.RangeDecoder
