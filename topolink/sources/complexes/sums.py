"""Values as sums over a table's groups."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topolink import limits

from .skeleton import Skeleton

_DIGITS = 15  # that a float64 always holds


@dataclass(frozen=True)
class Terms:
    """The groups of a table, from which every simplex's value follows."""

    groups: sparse.csr_array  # (groups, vertices), the facets first
    values: np.ndarray  # (groups,) float64

    def __post_init__(self) -> None:
        if len(self.values) != self.groups.shape[0]:
            raise ValueError(f"{self.groups.shape[0]:,} groups cannot have {len(self.values):,} values")
        check_values("group", self.values)

    def sums(self, skeleton: Skeleton) -> np.ndarray:
        """(simplices,) Decimals are added as whole numbers where they can be, so that 0.1 + 0.2 is 0.3."""
        scales = (
            10.0**places for places in range(_DIGITS + 1) if self.values.max() < 10.0 ** (_DIGITS - places)
        )
        inside = skeleton.inside(self.groups)
        for scale in scales:
            if np.array_equal((whole := np.rint(self.values * scale)) / scale, self.values):
                return inside @ whole / scale
        return inside @ self.values


def check_values(owner: str, values: np.ndarray) -> None:
    low, high = limits.VALUE_RANGE
    if not np.all((values == 0) | ((values >= low) & (values <= high))):
        raise ValueError(f"a {owner}'s value must be 0, or from {low:g} to {high:g}")
