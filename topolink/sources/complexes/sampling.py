"""Random walks among a table's groups, and seeded synthetic tables."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from .cochains import Group
from .skeleton import group_matrix

WALK_GROUPS = 80
_RECENT = 40  # papers whose authors are still active


class Walks:
    """Groups are neighbours if they share a member. Walks stay in the largest connected part."""

    def __init__(self, groups: Sequence[Group]) -> None:
        numbers: dict[str, int] = {}
        self._groups = groups
        self._members = group_matrix(
            [numbers.setdefault(name, len(numbers)) for name in group.members] for group in groups
        )
        self._holders = self._members.T.tocsr()
        _, parts = connected_components(self._holders @ self._members, directed=False)
        parts = parts[self._members.indices[self._members.indptr[:-1]]]
        self._starts = np.flatnonzero(parts == np.bincount(parts).argmax())
        self._neighbours: dict[int, np.ndarray] = {}

    def sample(self, rng: np.random.Generator, count: int = WALK_GROUPS) -> list[Group]:
        """Step to any neighbour, each as likely, until `count` groups are seen or there are no more."""
        seen = {(place := int(rng.choice(self._starts))): None}
        while len(seen) < min(count, len(self._starts)):
            neighbours = self._around(place)
            place = int(neighbours[rng.integers(len(neighbours))])
            seen[place] = None
        return [self._groups[place] for place in seen]

    def _around(self, place: int) -> np.ndarray:
        if place not in self._neighbours:
            self._neighbours[place] = np.setdiff1d((self._members[[place]] @ self._holders).indices, place)
        return self._neighbours[place]


def synthetic(
    papers: int = WALK_GROUPS,
    seed: int = 0,
    *,
    mean_authors: float = 4.5,
    newcomers: float = 0.7,
    most_citations: int = 10,
) -> list[Group]:
    """Papers whose authors are part of an earlier team, others who publish often, and newcomers."""
    rng = np.random.default_rng(seed)
    teams: list[list[int]] = [[0]]
    authors = 1
    for _ in range(papers):
        size = 1 + rng.negative_binomial(8, 8 / (7 + mean_authors))
        team: set[int] = set()
        veterans = size - rng.binomial(size - 1, newcomers)
        while len(team) < veterans:
            earlier = teams[-1 - rng.integers(min(len(teams), _RECENT if rng.random() < 0.9 else papers))]
            before = len(team)
            team.update(rng.permutation(earlier)[: rng.integers(1, veterans - len(team) + 1)].tolist())
            if len(team) == before:
                break
        fresh = size - len(team)
        teams.append([*team, *range(authors, authors + fresh)])
        authors += fresh
    citations = ((most_citations + 2) ** rng.random(papers) ** 0.5).astype(int) - 1
    return [
        Group(tuple(f"author {number + 1}" for number in sorted(team)), float(value))
        for team, value in zip(teams[1:], citations, strict=True)
    ]
