"""The complexes to train and test on: walks in a table, split by year, and synthetic tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topolink.sources.complexes import tables
from topolink.sources.complexes.cochains import Complex, Group
from topolink.sources.complexes.sampling import Walks, synthetic

FIRST_TEST_YEAR = 2019
_MOST_AUTHORS, _CITATIONS = 10, (1, 10)


@dataclass(frozen=True)
class Split:
    train: list[Group]
    test: list[Group]
    reading: str  # how the table was read

    @classmethod
    def of(cls, table: Path | None, **options: str | None) -> "Split":
        """Rows from 2019 on are for testing or, without a column `year`, the last third of the rows."""
        if table is None:
            return cls(synthetic(1000, seed=1), synthetic(500, seed=2), "made two synthetic tables")
        read = tables.load(table, **options)
        groups, years = read.groups, tables.years(table, read, **options)
        late = (
            [year >= FIRST_TEST_YEAR for year in years]
            if years and min(years) < FIRST_TEST_YEAR <= max(years)
            else [3 * index >= 2 * len(groups) for index in range(len(groups))]
        )
        train, test = (
            [g for g, is_late in zip(groups, late, strict=True) if is_late == side] for side in (0, 1)
        )
        return cls(train, test, str(read))


def paper_walks(groups: Sequence[Group]) -> Walks:
    """As in the paper, among papers cited 1 to 10 times. Unlike it, without the few large teams."""
    low, high = _CITATIONS
    kept = [group for group in groups if low <= group.value <= high and len(group.members) <= _MOST_AUTHORS]
    if not kept:
        raise ValueError(
            f"the paper's walks need rows with a value from {low} to {high} and at most {_MOST_AUTHORS} "
            "members, in both the training and the test part of the table"
        )
    return Walks(kept)


class Dataset:
    """Walks and synthetic tables in turn. `varied` ones go beyond the paper's team sizes and citations."""

    def __init__(self, groups: Sequence[Group], varied: bool) -> None:
        self._walks, self._varied = [paper_walks(groups), *([Walks(groups)] if varied else [])], varied

    def draw(self, rng: np.random.Generator) -> Complex:
        if rng.random() < 0.5:
            return Complex.of(self._walks[rng.integers(len(self._walks))].sample(rng))
        seed = int(rng.integers(3, 2**32))
        if not self._varied:
            return Complex.of((members, max(value, 1)) for members, value in synthetic(seed=seed))
        return Complex.of(
            synthetic(
                seed=seed,
                mean_authors=rng.uniform(2, 5.5),
                newcomers=rng.uniform(0.4, 0.9),
                most_citations=int(rng.choice([3, 10, 10, 100, 2000, 10**6])),
            )
        )
