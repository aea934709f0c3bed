"""The page for complexes, and its HTTP API."""

import time
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from topolink import limits, memory, settings
from topolink.complex_api import OPTIONS, ComplexResult, for_weather
from topolink.rpc import client
from topolink.sources.complexes import export, layout, sampling, spelling, tables
from topolink.sources.complexes.cochains import Complex

from . import problems, shell
from .link import Visit, Visiting
from .schemas import query_of

_TAKES_A_TABLE: dict[str, Any] = {
    "openapi_extra": {
        "requestBody": {
            "description": "A CSV table with a column of groups and a column of values.",
            "required": True,
            "content": {"text/csv": {"schema": {"type": "string"}}},
        }
    },
}
_PROBLEMS = problems.described(413, 422, 429, 503)
_HEADERS = {
    "Topolink-Seed": "The channel's seed.",
    "Topolink-Exact": "Whether every value arrived as it was sent.",
    "Topolink-Reading": "How the table was read, in ASCII.",
}
_LISTED = 15

router = APIRouter()


ComplexOptions: Any = query_of(OPTIONS)


class Simplex(BaseModel):
    """A vertex, an edge or a triangle, and what became of its value."""

    vertices: list[int] = Field(
        description="Places in the drawing's names and points; none if it is not drawn."
    )
    members: list[str]
    sent: float
    recovered: float
    right: bool = Field(description="Within 10% of the value sent.")
    outcome: Literal["exact", "close", "wrong"] = Field(description="Close is right, but not exact.")
    damage: Literal["none", "missing", "distorted"] = Field(description="What the channel did to its row.")
    confidence: float = Field(description="The receiver's belief that the value is right.")


class Drawing(BaseModel):
    """A transfer's complex or, if it is large, the part around its best-connected vertex."""

    report: dict[str, Any] = Field(description="What `topolink complex send --json` prints, for all of it.")
    summary: str = Field(description="What became of the values, in words.")
    seed: str = Field(description="The channel's seed, as text.")
    names: list[str] = Field(description="Of the vertices drawn.")
    points: list[tuple[float, float]] = Field(description="Where to draw each, from 0 to 1.")
    simplices: list[Simplex]
    notable: list[Simplex] = Field(
        description="Of all of it: wrong values, close ones, then the least certain repairs."
    )
    csv: str = Field(description="What /api/complexes/values gives.")


class CsvResponse(Response):
    media_type = "text/csv"


Chosen = Annotated[ComplexOptions, Query()]


@router.get("/complexes", include_in_schema=False)
def page() -> HTMLResponse:
    body = shell.fill(
        "templates/complexes.html", channel=shell.channel_fields(), max_table_bytes=limits.MAX_TABLE_BYTES
    )
    return shell.page("/complexes", "complexes", body)


@router.post(
    "/api/complexes/values",
    summary="Send a table's complex, and get the values recovered",
    response_class=CsvResponse,
    responses=_PROBLEMS
    | {
        200: {
            "description": "CSV with a row for each simplex.",
            "headers": {
                name: {"description": meaning, "schema": {"type": "string"}}
                for name, meaning in _HEADERS.items()
            },
        }
    },
    **_TAKES_A_TABLE,
)
def values(options: Chosen, visit: Visiting) -> Response:
    result = _send(visit, options)
    headers = {
        "Topolink-Seed": str(result.seed),
        "Topolink-Exact": str(result.exact).lower(),
        "Topolink-Reading": problems.as_header(result.reading or ""),
    }
    return CsvResponse(export.to_csv(result), headers=headers)


@router.post(
    "/api/complexes/drawing",
    summary="Send a table's complex, and get a drawing of it",
    response_description="The report, and what became of each simplex drawn.",
    responses=_PROBLEMS,
    **_TAKES_A_TABLE,
)
def drawing(options: Chosen, visit: Visiting) -> Drawing:
    result = _send(visit, options)
    confidence, skeleton = result.check_structure().confidence, result.sent.skeleton
    shown = layout.part(skeleton)
    vertices = np.flatnonzero(shown[skeleton.span(0)])
    edges = np.searchsorted(vertices, skeleton.by_order[1][shown[skeleton.span(1)]])
    recovered, right, outcomes = result.values, result.right, result.outcomes
    ranked = np.lexsort((confidence, outcomes == "exact", right))
    notable = ranked[(result.damage.any | (outcomes != "exact"))[ranked]][:_LISTED]
    every, sent, damage = list(skeleton), result.sent, result.damage.labels

    def simplex(place: int) -> Simplex:
        return Simplex(
            vertices=np.searchsorted(vertices, every[place]).tolist() if shown[place] else [],
            members=sorted(sent.names[vertex] for vertex in every[place]),
            sent=sent.values[place],
            recovered=recovered[place],
            right=right[place],
            outcome=outcomes[place],
            damage=damage[place],
            confidence=round(float(confidence[place]), 3),
        )

    return Drawing(
        report=result.report(),
        summary=result.summary(),
        seed=str(result.seed),
        names=[sent.names[vertex] for vertex in vertices.tolist()],
        points=layout.positions(edges, len(vertices)).round(4).tolist(),
        simplices=[simplex(place) for place in np.flatnonzero(shown).tolist()],
        notable=[simplex(place) for place in notable.tolist()],
        csv=export.to_csv(result).decode(),
    )


@router.get(
    "/api/complexes/sample",
    summary="Get a synthetic table to send",
    response_class=CsvResponse,
    response_description="CSV with the columns authors and citations.",
    responses=problems.described(422),
)
def sample(
    papers: Annotated[int, Query(ge=1, le=1000, description="Rows of the table.")] = sampling.WALK_GROUPS,
) -> Response:
    return CsvResponse(export.groups_to_csv(sampling.synthetic(papers)))


def _send(visit: Visit, options: ComplexOptions) -> ComplexResult:
    link = options.model_dump()
    spelt = spelling.take(link)
    chosen, weather = settings.split_options(codec=settings.COMPLEX_CODEC, **link)
    table = tables.parse(visit.upload, **spelt)
    sent = for_weather(Complex.of(table.groups), weather)
    visit.reserve(memory.VIEWER.of(simplices=len(sent.values)))
    started = time.perf_counter()
    with client.start(visit.link.transmitter, sent, chosen, weather, receiver=visit.link.receiver) as remote:
        visit.follow(remote.call)
        rounds, recovery = remote.finish(), remote.fetch()
    return ComplexResult(sent, recovery, weather, rounds, time.perf_counter() - started, str(table))
