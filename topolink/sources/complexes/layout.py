"""Where to draw a complex's vertices, and which part of a large one to draw."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from .skeleton import Skeleton

MOST_VERTICES, MOST_SIMPLICES = 400, 6000
_STEPS = 150


def part(skeleton: Skeleton) -> np.ndarray:
    """(simplices,) bool: all of a small complex; of a large one, those near its best-connected vertex."""
    graph = _graph(skeleton.by_order[1], skeleton.counts[0])
    _, pieces = csgraph.connected_components(graph)
    hops = csgraph.dijkstra(graph, indices=graph.sum(1).argmax())
    # Members of one facet have neighbouring numbers, so the stable sort keeps them together.
    ranks = np.lexsort((pieces, -np.bincount(pieces)[pieces], hops)).argsort()
    last = np.concatenate([ranks[simplices].max(1, initial=0) for simplices in skeleton.by_order])
    fitting = int(np.searchsorted(np.bincount(last).cumsum(), MOST_SIMPLICES, "right"))
    return last < min(MOST_VERTICES, fitting)


def positions(edges: np.ndarray, count: int) -> np.ndarray:
    """(count, 2) from 0 to 1, by stress majorisation. Edges are short in a team, and long between teams."""
    linked = _graph(edges, count).toarray()
    circle = linked + np.eye(count)
    unlike = circle.sum(1) + circle.sum(1)[:, None] - 2 * circle @ circle
    wanted = csgraph.shortest_path(linked * (1 + 0.6 * np.sqrt(unlike)))
    apart = np.isinf(wanted)
    wanted[apart] = 0.7 * wanted[~apart].max() + 2
    np.fill_diagonal(wanted, np.inf)
    weights, pull = wanted**-2, 1 / wanted
    solve = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-10, hermitian=True)

    squares = np.nan_to_num(wanted, posinf=0) ** 2
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    points = np.random.default_rng(0).normal(0, 0.01, (count, 2))
    points[:, : min(count, 2)] += np.linalg.eigh(centred)[1][:, :2]  # classical scaling, as a start
    for _ in range(_STEPS):
        push = pull / np.maximum(cdist(points, points), 1e-9)
        points = solve @ (push.sum(1)[:, None] * points - push @ points)
    points -= (points.min(0) + points.max(0)) / 2
    return 0.5 + points / max(2 * abs(points).max(), 1e-9)


def _graph(edges: np.ndarray, count: int) -> sparse.csr_array:
    upper = sparse.csr_array((np.ones(len(edges)), tuple(edges.T.astype(np.int32))), (count, count))
    return upper + upper.T
