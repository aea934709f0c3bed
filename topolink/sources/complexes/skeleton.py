"""The structure of a complex: its facets, and the vertices, edges and triangles that they span."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations

import numpy as np
from gudhi import SimplexTree
from scipy import sparse

from topolink import limits

ORDERS = (0, 1, 2)
_KEY_BITS = 21  # of each vertex in a simplex's key


class Skeleton:
    """Simplices of orders 0 to 2, sorted by order and then by their vertices.

    A facet is a group that lies in no other. Vertices are numbered as the facets first name them.
    """

    def __init__(self, facets: sparse.csr_array) -> None:
        """`facets` is (facets, vertices), as `group_matrix` makes it."""
        self.facets = facets
        _check_numbering(facets)
        tree = SimplexTree()
        for _, simplices in _expand(facets, top_only=True):
            tree.insert_batch(simplices.T, np.zeros(len(simplices)))
            limits.check_simplex_count(tree.num_simplices())
        found = [array("q") for _ in ORDERS]
        for simplex, _ in tree.get_simplices():
            found[len(simplex) - 1].fromlist(simplex)
        by_order = [np.array(found[order], np.int64).reshape(-1, order + 1) for order in ORDERS]
        self.by_order = [simplices[np.argsort(_keys(simplices))] for simplices in by_order]
        self.counts = tuple(len(simplices) for simplices in by_order)
        self.orders = np.repeat(ORDERS, self.counts)
        self._keys = np.concatenate([_keys(simplices) for simplices in self.by_order])

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[list[int]]:
        return chain.from_iterable(simplices.tolist() for simplices in self.by_order)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Skeleton) and np.array_equal(self._keys, other._keys)

    def span(self, order: int) -> slice:
        """Where the simplices of one order lie among all."""
        return slice(sum(self.counts[:order]), sum(self.counts[: order + 1]))

    def inside(self, groups: sparse.csr_array) -> sparse.csr_array:
        """(simplices, groups): 1 where the group holds all of the simplex's vertices."""
        parts = [(self._find(simplices), owners) for owners, simplices in _expand(groups)]
        rows, columns = (np.concatenate(part) for part in zip(*parts, strict=True))
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(self), groups.shape[0]))

    def faces(self, order: int) -> np.ndarray:
        """(simplices of that order, order + 1): the place among all of the face without each vertex."""
        return np.stack([self._find(np.delete(self.by_order[order], i, 1)) for i in range(order + 1)], 1)

    @cached_property
    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a face and its direct coface, as two arrays of places."""
        faces = np.concatenate([self.faces(order).ravel() for order in ORDERS[1:]])
        return faces, np.repeat(np.arange(len(self)), np.where(self.orders, self.orders + 1, 0))

    def boundary(self, order: int) -> sparse.csr_array:
        """B_k, for k of 1 or 2: (faces, simplices), with (-1)^i at the face without vertex i."""
        faces = self.faces(order) - self.span(order - 1).start
        signs = np.tile((-1.0) ** np.arange(order + 1), len(faces))
        columns = np.repeat(np.arange(len(faces)), order + 1)
        return sparse.csr_array((signs, (faces.ravel(), columns)), self.counts[order - 1 : order + 1])

    def laplacian(self, order: int) -> sparse.csr_array:
        """The Hodge Laplacian L_k = B_k^T B_k + B_(k+1) B_(k+1)^T, less any term that does not exist."""
        halves = [self.boundary(order).T] if order > 0 else []
        halves += [self.boundary(order + 1)] if order < ORDERS[-1] else []
        both = sparse.hstack(halves, "csr")
        return sparse.csr_array(both @ both.T)

    def _find(self, simplices: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._keys, keys := _keys(simplices))
        if not np.array_equal(self._keys.take(places, mode="clip"), keys):
            raise ValueError("a group lies in no facet")
        return places


def group_matrix(groups: Iterable[Sequence[int]]) -> sparse.csr_array:
    """(groups, vertices): 1 for each member."""
    groups = list(groups)
    return grouped(np.array([len(group) for group in groups]), np.fromiter(chain(*groups), np.int64))


def grouped(sizes: np.ndarray, members: np.ndarray) -> sparse.csr_array:
    """`group_matrix` of groups that lie end to end in `members`. Refuses what is too large to expand."""
    sizes = sizes.astype(np.int64)
    if not len(sizes) or sizes.min() < 1 or sizes.sum() != len(members):
        raise ValueError("a complex needs at least one group, and each group as many members as its size")
    limits.check_group_size(int(sizes.max()))
    limits.check_expansion(int((sizes * (sizes**2 + 5) // 6).sum()))
    limits.check_simplex_count(int(members.max()) + 1)
    matrix = sparse.csr_array((np.ones(len(members)), members.astype(np.int64), np.r_[0, sizes.cumsum()]))
    matrix.sum_duplicates()
    if matrix.nnz != len(members):
        raise ValueError("a group names one vertex twice")
    return matrix


def _expand(groups: sparse.csr_array, top_only: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The simplices in the groups, in batches of one order: each one's group, and its vertices."""
    sizes = np.diff(groups.indptr)
    for size in np.unique(sizes):
        owners = np.flatnonzero(sizes == size)
        members = groups.indices[groups.indptr[owners, None] + np.arange(size)].astype(np.int64)
        for order in ORDERS[:size][-1 if top_only else 0 :]:
            picks = np.array(list(combinations(range(size), order + 1)))
            yield owners.repeat(len(picks)), members[:, picks].reshape(-1, order + 1)


def _keys(simplices: np.ndarray) -> np.ndarray:
    """One integer for each simplex, which sorts as the simplices do."""
    return (simplices + 1) @ (1 << _KEY_BITS * np.arange(simplices.shape[1])[::-1])


def _check_numbering(facets: sparse.csr_array) -> None:
    if np.diff(np.maximum.accumulate(facets.indices), prepend=-1).max() > 1:
        raise ValueError("vertices must be numbered from 0, in the order that the facets first name them")
