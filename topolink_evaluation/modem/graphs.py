"""Design a protograph and its schedule for one order, by simulated annealing.

A *case* is an SNR and a segment of the stream, kept just long enough to decode in the design's iterations.
A change is good if it shortens the decoder's work over the cases; the segments then shrink to match.
The rows that the working SNRs use are designed first; the rest then serve lower SNRs and a lost first burst.
"""

from typing import NamedTuple

import numpy as np

from topolink.kernels import kernel
from topolink.radio.modem import qam
from topolink.radio.modem.protograph import Protograph
from topolink.radio.modem.threshold import capacity_table, iterations_needed, segment_strength, steps_needed
from topolink_evaluation.modem.constellations import WORKING_SNRS

TRIALS_PER_ROUND = 250
HOTTEST, COLDEST = 0.02, 0.002


class Shape(NamedTuple):
    info_columns: int
    core_rows: int
    punctured: int  # To begin with: the search may send any column late.
    weak_columns: int  # Information columns allowed just two core checks. Long blocks get an error floor.
    iterations: int
    head_columns: tuple[int, ...]  # By order.


SHAPES = {
    "short": Shape(8, 4, 1, 1, 25, (12, 12, 12, 12, 10)),
    "long": Shape(16, 5, 2, 0, 55, (24, 22, 21, 20, 20)),
}


class Limits(NamedTuple):
    """The places of the schedule, and so the rows, that may change."""

    low: int
    high: int
    weak_columns: int


class Case(NamedTuple):
    information: np.ndarray
    weight: float
    start: float = 0.0


def first_guess(shape: Shape, order: int, rng: np.random.Generator) -> Protograph:
    info, core_rows, levels = shape.info_columns, shape.core_rows, order // 2
    columns = levels * -(-info * (6 if order == 2 else 5) // levels)
    checks = np.zeros((columns - info, info + core_rows), bool)
    checks[[0, core_rows // 2, core_rows - 1], info] = True
    for row in range(1, core_rows):
        checks[row - 1 : row + 1, info + row] = True
    for column in range(info):
        checks[(column + np.arange(3)) % core_rows, column] = True
    for row in checks[core_rows:]:
        row[: shape.punctured] = rng.random(shape.punctured) < 0.8
        row[rng.choice(row.size, 2, replace=False)] = True
    schedule = np.roll(np.arange(columns), -shape.punctured).reshape(-1, levels)
    return Protograph(checks, schedule, shape.head_columns[levels - 1] // levels, shape.iterations)


@kernel
def _mutate(checks: np.ndarray, places: np.ndarray, limits: Limits, rng: np.random.Generator) -> bool:
    """Change a row or the place of a column; False if the graph becomes invalid."""
    low, high, weak_columns = limits
    rows, core = checks.shape
    info = places.size - rows
    kind = rng.random()
    place = rng.integers(low, high)
    if kind < 0.2:
        other = rng.integers(low, high if kind < 0.17 else places.size)
        places[place], places[other] = places[other], places[place]
        return True
    row = places[place] - info
    if places[place] < core:
        if low > 0:
            return False
        row = rng.integers(0, core - info)
    width = info if row < core - info else core
    edges = np.nonzero(checks[row, :width])[0]
    old, new = edges[rng.integers(0, edges.size)], rng.integers(0, width)
    if kind > 0.35:
        checks[row, old] = False
    if kind < 0.7:
        checks[row, new] = True
    elif kind < 0.88:  # Move the edge within its column.
        other = places[rng.integers(low, high)] - info
        if low == 0 and (row < core - info or other < core - info):
            other = rng.integers(0, core - info) if old < info else row
        elif other < core - info:
            return False
        checks[other, old] = True
    core_degrees = checks[: core - info, :info].sum(axis=0)
    strong = core_degrees.min() >= 2 and (core_degrees == 2).sum() <= weak_columns
    return bool(strong and checks[row, :width].any())


@kernel
def _work(
    checks: np.ndarray, places: np.ndarray, case: np.ndarray, iterations: int, table: np.ndarray
) -> float:
    """The log of the decoder's work in one case, which holds a strength for each place in the schedule."""
    strength = np.zeros(places.size)
    strength[places] = case
    rows, core = checks.shape
    edges = 0.0
    for row in range(rows):
        if places.size - rows + row < core or strength[places.size - rows + row] > 0:
            edges += checks[row].sum()
    return np.log(iterations_needed(checks, strength, iterations * 3 // 2, table)) + 0.5 * np.log(edges)


@kernel
def _anneal(
    checks: np.ndarray,
    places: np.ndarray,
    cases: np.ndarray,
    weights: np.ndarray,
    limits: Limits,
    iterations: int,
    temperature: float,
    table: np.ndarray,
    rng: np.random.Generator,
) -> None:
    work = np.array([_work(checks, places, case, iterations, table) for case in cases])
    for _ in range(TRIALS_PER_ROUND):
        new_checks, new_places, new_work = checks.copy(), places.copy(), work.copy()
        if not _mutate(new_checks, new_places, limits, rng):
            continue
        if (new_checks == checks).all() and (new_places == places).all():
            continue
        allowed = -temperature * np.log(rng.random())
        for index in range(len(cases)):
            new_work[index] = _work(new_checks, new_places, cases[index], iterations, table)
            if (weights * (new_work - work)).sum() > allowed + 0.04:
                break
        if (weights * (new_work - work)).sum() <= allowed:
            checks[:], places[:], work = new_checks, new_places, new_work


def _improve(
    graph: Protograph, shape: Shape, cases: list[Case], low: int, rounds: int, rng: np.random.Generator
) -> int:
    """Anneal the graph in place from place `low` on, and return the first place that no case uses."""
    weights = np.array([case.weight for case in cases])
    places = graph.schedule.reshape(-1)
    # The head must decode alone, on a clean channel.
    head = np.where(np.arange(places.size) < graph.schedule[: graph.head].size, 16.0, 0.0)
    for temperature in np.geomspace(HOTTEST, COLDEST, rounds):
        ends = [case.start + steps_needed(graph, case.information, case.start) for case in cases]
        strengths = [
            segment_strength(graph, case.information, case.start, end).ravel()
            for case, end in zip(cases, ends, strict=True)
        ]
        high = min(int(np.ceil(max(ends))) * graph.schedule.shape[1], places.size)
        _anneal(
            graph.checks,
            places,
            np.array([*strengths, head]),
            np.r_[weights / weights.sum(), 0.01],
            Limits(low, high, shape.weak_columns),
            graph.iterations,
            temperature,
            capacity_table()[2],
            rng,
        )
    return high


def design_graph(family: str, order: int, rounds: int, seed: int = 0) -> Protograph:
    rng = np.random.default_rng(seed)
    shape = SHAPES[family]
    graph = first_guess(shape, order, rng)

    def case(snr_db: float, weight: float) -> Case:
        return Case(qam.level_information(qam.amplitudes(order), snr_db, fading=False), weight)

    snrs = WORKING_SNRS[order]
    working = [case(snr_db, snrs[snr_db]) for snr_db in sorted(snrs, key=lambda snr_db: -snrs[snr_db])]
    used = _improve(graph, shape, working, 0, rounds, rng)
    later = [case(min(snrs) - drop_db * max(1, order / 4), 1) for drop_db in (1, 2.2)]
    lost_burst = working[0]._replace(weight=0.3, start=steps_needed(graph, working[0].information))
    _improve(graph, shape, [*later, lost_burst], used, rounds // 6 + 1, rng)
    return graph
