"""A quick forecast of the picture that will arrive, from which each token gets its emphasis."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topolink import threads
from topolink.codecs.base import Foresight, Shortfall

from . import emphasis, levels, tiling, transform
from .bases import AREA, TokenBases, Transform
from .colours import Colours
from .histogram import Histogram
from .split import Outcome

type Describe = Callable[[np.ndarray], tuple[TokenBases, np.ndarray]]

_GRADES_PER_DB = (0.6, 0.8, 1.1)  # of shortfall, in each pass; a token that has not yielded needs more
_EASED_PASSES = 2  # the later ones hold the water still, so that what they mend stays mended
_EASINGS = np.arange(-8, 10.1, 0.25)  # levels by which steps and water may differ from those of the outcome
_DESCRIBED_AT_ONCE = 8192  # tokens
MOST_EASED = 2 ** (_EASINGS[-1] / 4)


def emphasise(
    image: np.ndarray,
    coefficients: np.ndarray,
    means: np.ndarray,
    colours: Colours,
    describe: Describe,
    outcome: Outcome,
    distortion: float,
    shortfall: Shortfall,
) -> tuple[np.ndarray, Outcome]:
    """Raise the grades of the tokens that fall short, a few times over.

    Args:
        image: (H, W, 3) uint8.
        coefficients: Its (1, h, w, 768) DCT coefficients, along the axes of `colours`. They are overwritten.
        means: The (1, 3) mean colour, which was removed before the DCT.
        colours: Of each token.
        describe: Rotates (n, 768) tokens in place, and gives their bases and levels.
        outcome: What a typical plan does to each level.
        distortion: The summed squared error that the picture may have.
        shortfall: What to mend.

    Returns:
        The (1, h, w) grades, and the outcome that they were chosen for.
    """
    grades = np.zeros(coefficients.shape[:3], int)
    first_bases, token_levels = describe(coefficients.reshape(-1, transform.COEFFICIENTS))
    axes = Transform(replace(first_bases, of_token=first_bases.of_token.reshape(grades.shape)), colours)
    token_levels, eased = token_levels.reshape(coefficients.shape), [outcome.eased(each) for each in _EASINGS]
    for done, grades_per_db in enumerate(_GRADES_PER_DB):
        weights = levels.VARIANCE[levels.UNIT + emphasis.of_grades(np.arange(grades.max() + 1))]
        if done < _EASED_PASSES:
            by_grade = Histogram.of(token_levels, coefficients, grades)
            histogram = Histogram(1 / weights @ by_grade.count, by_grade.energy.sum(0))
            fitting = (each for each in reversed(eased) if each.distortion(histogram) <= distortion)
            outcome = next(fitting, eased[0])
        foreseen = tiling.picture(
            _arriving(axes, coefficients, token_levels, outcome), means, *image.shape[:2]
        )
        noise = _noise(token_levels, outcome) / weights[grades, None]
        short_db = shortfall(Foresight(foreseen, colours.pixel_noise(noise)[0]))[None]
        if not (chosen := short_db > 0).any():
            break
        grades[chosen] = (grades + np.ceil(grades_per_db * short_db))[chosen].clip(max=emphasis.GRADES - 1)
        if done + 1 < len(_GRADES_PER_DB):
            _describe_again(axes.bases, coefficients, token_levels, chosen, grades, describe)
    return grades, outcome


def _arriving(
    axes: Transform, coefficients: np.ndarray, token_levels: np.ndarray, outcome: Outcome
) -> Callable[[tiling.Tile], np.ndarray]:
    kept = (1 - outcome.lost).astype(np.float32)
    return tiling.synthesis(axes, lambda at: coefficients[at] * levels.look_up(kept, token_levels[at]))


def _noise(token_levels: np.ndarray, outcome: Outcome) -> np.ndarray:
    """(1, h, w, 3): each token's summed variance along each axis."""
    rows = (levels.look_up(outcome.noise, row).reshape(-1, 3, AREA).sum(2) for row in token_levels[0])
    return np.array([list(rows)])


def _describe_again(
    token_bases: TokenBases,
    coefficients: np.ndarray,
    token_levels: np.ndarray,
    chosen: np.ndarray,
    grades: np.ndarray,
    describe: Describe,
) -> None:
    """In place: the chosen tokens get the bases and the levels that they will have at their grades."""
    places = np.argwhere(chosen)
    for some in threads.spans(len(places), _DESCRIBED_AT_ONCE):
        at = tuple(places[some].T)
        tokens = replace(token_bases, of_token=token_bases.of_token[at]).apply(coefficients[at], back=True)
        emphasis.amplify(tokens, raised := emphasis.of_grades(grades[at]))
        bases, token_levels[at] = describe(tokens)
        emphasis.amplify(tokens, raised, -1)
        coefficients[at], token_bases.of_token[at] = tokens, bases.of_token
