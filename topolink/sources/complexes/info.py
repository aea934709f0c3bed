"""A complex as the set-up describes it."""

from dataclasses import dataclass

from topolink import limits
from topolink.settings import COMPLEX
from topolink.sources.base import SourceInfo

_BYTES_PER_MEMBER = 3  # at most, of a facet in the coded structure


@dataclass(frozen=True)
class ComplexInfo(SourceInfo):
    simplices: tuple[int, ...]  # how many vertices, edges and triangles

    kind, has_psnr = COMPLEX, False
    ratio_limit, budget_limit = limits.MAX_USES_PER_SIMPLEX, limits.MAX_COMPLEX_USES

    def __post_init__(self) -> None:
        if len(self.simplices) != 3 or not self.size:
            raise ValueError("a complex has three counts of simplices, and at least one vertex")
        limits.check_simplex_count(self.size)

    def __str__(self) -> str:
        return f"complex of {self.size:,} simplices"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.simplices

    @property
    def rows(self) -> tuple[int, ...]:
        return self.simplices

    @property
    def size(self) -> int:
        return sum(self.simplices)

    @property
    def longest_message(self) -> int:
        return _BYTES_PER_MEMBER * limits.MAX_EXPANSION
