"""Topological features of an image: foreground -> 17 filtrations -> 34 diagrams -> 476 numbers."""

from topolink.tda.extraction import FEATURE_NAMES, Diagram, diagrams, features
from topolink.tda.selection import least_correlated

__all__ = ["FEATURE_NAMES", "Diagram", "diagrams", "features", "least_correlated"]
