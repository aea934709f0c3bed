"""A small network over neighbouring classes whose output is the same on every machine.

Its weights are integers and every sum stays below 2^24, where float32 is exact in any order.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from topolink.kernels import kernel

# One unit of each integer quantity is the reciprocal of these.
EMBEDDING_SCALE, WEIGHT_SCALE, HIDDEN_SCALE = 32, 128, 16
HIDDEN_MAX, _MOST = 255, 2**14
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
        hidden = embedded @ self._hidden
        _rescale(hidden, self._hidden_bias, HIDDEN_SCALE / (EMBEDDING_SCALE * WEIGHT_SCALE), 0, HIDDEN_MAX)
        result = hidden @ self._output[:, outputs]
        _rescale(result, self._output_bias[outputs], 1 / (HIDDEN_SCALE * WEIGHT_SCALE), -_MOST, _MOST)
        return result.astype(np.int16)


@kernel
def _rescale(sums: np.ndarray, bias: np.ndarray, scale: float, least: int, most: int) -> None:
    """In place. The scale is a power of two."""
    factor, low, high = np.float32(scale), np.float32(least), np.float32(most)
    for row in range(len(sums)):
        for column in range(len(bias)):
            sums[row, column] = min(max(np.rint((sums[row, column] + bias[column]) * factor), low), high)
