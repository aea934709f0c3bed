"""The tables of earlier model formats, in the present one's terms."""

from collections.abc import Mapping

import numpy as np

from . import trellis
from .base_layer import LARGEST, RANKS
from .bases import AREA, NO_BASIS

_FORMAT_1_TIERS = np.array([1, 6, 32, 192, 1024])
_DEAD_ZONE = 0.08  # steps


def upgraded(tables: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 1 has no bases. Formats 1 and 2 have fixed colours, and a scalar quantiser: one state."""
    tables = dict(tables)
    if "bases" not in tables:
        tables |= {
            "tiers": _FORMAT_1_TIERS,
            "class_turns": np.full(_FORMAT_1_TIERS.sum(), NO_BASIS),
            "bases": np.zeros((0, AREA, AREA)),
            "basis_variances": np.zeros((0, AREA)),
        }
    if "trellis" not in tables:
        tables |= {
            "trellis": trellis.SCALAR,
            "spacing": np.array([0.5]),
            "index_penalty": np.tile(
                8 * _DEAD_ZONE * np.arange(LARGEST + 1, dtype=np.float32), (RANKS, 2, 1)
            ),
            "index_pmf": tables.pop("skeleton_odds")[:, None],
            "centroid": tables.pop("skeleton_centroid")[:, None] * np.array([0, 1, 1], np.float32),
            "residual_levels": tables.pop("skeleton_residual"),
            "bit_price": np.array([1.1]),
            "rotates_colours": np.array([False]),
        }
    return tables
