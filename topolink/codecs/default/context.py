"""A small network over neighbouring classes whose output is the same on every machine.

Its weights are integers and every sum stays below 2^24, where float32 is exact in any order.
"""

from collections.abc import Mapping, Sequence

import numpy as np

# One unit of each integer quantity is the reciprocal of these.
EMBEDDING_SCALE, WEIGHT_SCALE, HIDDEN_SCALE = 32, 128, 16
HIDDEN_MAX = 255
AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
BEFORE = [(0, -1), (-1, 0), (-1, -1)]


def neighbours(classes: np.ndarray, offsets: Sequence[tuple[int, int]], outside: int) -> np.ndarray:
    """(n, h, w) classes -> (n, h, w, offsets): each token's neighbours, `outside` past the border."""
    _, rows, columns = classes.shape
    padded = np.full((len(classes), rows + 2, columns + 2), outside)
    padded[:, 1:-1, 1:-1] = classes
    return np.stack([padded[:, 1 + y : 1 + y + rows, 1 + x : 1 + x + columns] for y, x in offsets], -1)


class ContextNetwork:
    """Embeddings, one hidden layer, and outputs in levels."""

    def __init__(self, tables: Mapping[str, np.ndarray], name: str) -> None:
        parts = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
        self._embedding, self._hidden, self._hidden_bias, self._output, self._output_bias = (
            tables[f"{name}.{part}"].astype(np.float32) for part in parts
        )

    def __call__(self, classes: np.ndarray, outputs: slice = slice(None)) -> np.ndarray:
        """(..., neighbours) classes -> (tokens, outputs) int16."""
        embedded = self._embedding[classes].reshape(-1, len(self._hidden))
        hidden = _rescale(
            embedded @ self._hidden + self._hidden_bias, EMBEDDING_SCALE * WEIGHT_SCALE // HIDDEN_SCALE
        )
        result = hidden.clip(0, HIDDEN_MAX) @ self._output[:, outputs]
        result += self._output_bias[outputs]
        return _rescale(result, HIDDEN_SCALE * WEIGHT_SCALE).astype(np.int16)


def _rescale(values: np.ndarray, power_of_two: int) -> np.ndarray:
    values *= 1 / power_of_two
    return np.rint(values, out=values)
