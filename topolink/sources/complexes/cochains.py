"""A complex with a value on each simplex, built from groups and their values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

import numpy as np

from topolink import limits

from .info import ComplexInfo
from .skeleton import Skeleton, group_matrix
from .sums import Terms, check_values


class Group(NamedTuple):
    """A row of a table: a paper's authors and its citations."""

    members: tuple[str, ...]
    value: float


@dataclass(frozen=True)
class Complex:
    skeleton: Skeleton
    values: np.ndarray  # (simplices,) float64: the cochains of all orders, end to end
    names: Sequence[str] = ()  # of the vertices; they stay with the client
    terms: Terms | None = None  # if known, these go as bits in place of a row for each value

    def __post_init__(self) -> None:
        if len(self.values) != len(self.skeleton):
            raise ValueError(f"{len(self.skeleton):,} simplices cannot have {len(self.values):,} values")
        check_values("simplex", self.values)

    @classmethod
    def of(cls, groups: Iterable[tuple[Iterable[str], float]]) -> "Complex":
        """Any members of one group form a simplex, worth the sum of all groups that hold them all."""
        totals: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
        for members, value in groups:
            if isinstance(members, str):
                raise ValueError(
                    f"a group is a list of members, like [{members!r}], not the text {members!r}"
                )
            totals[tuple(sorted(set(members)))] += Decimal(repr(float(value)))
        for members in totals:
            limits.check_group_size(len(members))
        facets = sorted(_maximal(totals))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(chain(*facets)))}
        every = dict.fromkeys(facets) | totals
        matrix = group_matrix([numbers[name] for name in members] for members in every)
        skeleton = Skeleton(matrix[: len(facets)])
        terms = Terms(matrix, np.array(list(every.values()), float))
        return cls(skeleton, terms.sums(skeleton), list(numbers), terms)

    @property
    def info(self) -> ComplexInfo:
        return ComplexInfo(self.skeleton.counts)

    @property
    def payload(self) -> "Complex":
        return self

    @property
    def preamble(self) -> bytes:
        return b""

    def rounding_loss_db(self, target_psnr: float) -> float:
        return 0.0

    def cochain(self, order: int) -> np.ndarray:
        return self.values[self.skeleton.span(order)]


@dataclass(frozen=True)
class Recovery:
    """A complex as the receiver rebuilt it."""

    complex: Complex
    confidence: np.ndarray  # (simplices,) the receiver's belief that a value is right
    suspicion: np.ndarray  # (simplices,) and that a row was distorted


def _maximal(groups: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    """The groups that lie in no larger one."""
    by_size = defaultdict(list)
    for group in groups:
        by_size[len(group)].append(group)
    holders: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for size in sorted(by_size, reverse=True):
        kept = [
            group
            for group in by_size[size]
            if size and not set.intersection(*sorted((holders[name] for name in group), key=len))
        ]
        for index, group in enumerate(kept):
            for name in group:
                holders[name].add((size, index))
        yield from kept
