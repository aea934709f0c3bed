"""A judge without topology, to show what the topology adds."""

import numpy as np

from topolink.codecs.base import Foresight
from topolink.detectors.features import FeatureJudge
from topolink.tda.feature_distance import TILE, largest_errors


class LargestErrorJudge(FeatureJudge):
    """Plans and judges by each tile's largest pixel error, which bounds its distance.

    It is an oracle: its receiver knows the original, so it pays for no side information.
    """

    def __init__(self, limit: float, original: np.ndarray) -> None:
        super().__init__(limit)
        self._original = original

    def side_info(self, original: np.ndarray, foresight: Foresight | None, spare_bytes: int) -> bytes:
        return b""

    def side_info_size(self, message: bytes) -> int:
        return 0

    def _distances(self, original: np.ndarray, foreseen: np.ndarray, least: np.ndarray) -> np.ndarray:
        return np.maximum(largest_errors(original, foreseen, TILE).max(2), least)

    def _unproven(self, side_info: bytes, picture: np.ndarray, limits: np.ndarray) -> np.ndarray:
        errors = largest_errors(self._original, picture, TILE).max(2)
        return (errors[..., None] > limits[:, 0]).sum(2)
