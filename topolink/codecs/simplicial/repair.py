"""The receiver's loop: guess, let the network weigh the guesses, and guess again from its choices."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, softmax

from .guesses import Belief, Guesser

PASSES = 3
GRAPH = "repair"

# From (simplices, FEATURES) and the simplices' (simplices, GUESSES) levels: the logits of the guesses and
# of "none of them", (simplices, GUESSES + 1), and of each row being distorted, (simplices,).
Weigh = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]


def repair(guesser: Guesser, weigh: Weigh) -> tuple[Belief, np.ndarray]:
    """The final belief, and each row's chance of having been distorted."""
    belief = guesser.first()
    for _ in range(PASSES):
        levels, features = guesser.guess(belief)
        choice, distorted = weigh(features, levels)
        chances = softmax(choice, 1)[:, :-1]
        pooled = np.stack([(chances * (levels == column[:, None])).sum(1) for column in levels.T], 1)
        belief = Belief(levels[np.arange(len(levels)), pooled.argmax(1)], pooled.max(1).clip(0, 1))
    return belief, expit(distorted) * guesser.readings.arrived
