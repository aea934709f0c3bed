"""The route for one tile's persistence diagrams. It takes the pixels, since the viewer keeps none."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Request

from topolink.tda.feature_distance import TILE

from . import analysis, problems
from .link import read_upload
from .schemas import TileDiagrams

router = APIRouter(prefix="/api")


async def _pixels(request: Request) -> bytes:
    return await read_upload(request, 2 * TILE * TILE * 3)


@router.post(
    "/tile",
    summary="Compare the persistence diagrams of a tile",
    response_description="Both diagrams, and their distance.",
    openapi_extra={
        "requestBody": {
            "description": "Rows of 8-bit RGB pixels: the original's tile, then the one received.",
            "required": True,
            "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
        }
    },
    responses=problems.described(413, 422),
)
def tile(
    pixels: Annotated[bytes, Depends(_pixels)],
    width: Annotated[int, Query(ge=1, le=TILE, description="Of the tile, in pixels.")] = TILE,
) -> TileDiagrams:
    height, rest = divmod(len(pixels), 2 * width * 3)
    if rest or height > TILE:
        raise ValueError(f"the body must hold two RGB tiles of width {width}, each at most {TILE} high")
    return analysis.tile_diagrams(*np.frombuffer(pixels, np.uint8).reshape(2, height, width, 3))
