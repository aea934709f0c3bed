"""A quick forecast of the picture that will arrive, from which each token gets its emphasis."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topolink.codecs.base import Foresight, Shortfall
from topolink.kernels import kernel

from . import emphasis, levels, transform
from .bases import AREA, TokenBases, Transform
from .colours import Colours
from .side_info import Histogram
from .split import Outcome

type Describe = Callable[[np.ndarray], tuple[TokenBases, np.ndarray]]

_GRADES_PER_DB = (0.6, 0.8, 1.1)  # of shortfall, in each pass; a token that has not yielded needs more
_EASED_PASSES = 2  # the later ones hold the water still, so that what they mend stays mended
_EASINGS = np.arange(-8, 10.1, 0.25)  # levels by which steps and water may differ from those of the outcome
MOST_EASED = 2 ** (_EASINGS[-1] / 4)


def emphasise(
    image: np.ndarray,
    plain: np.ndarray,
    colours: Colours,
    describe: Describe,
    outcome: Outcome,
    distortion: float,
    shortfall: Shortfall,
) -> tuple[np.ndarray, Outcome]:
    """Raise the grades of the tokens that fall short, a few times over.

    Args:
        image: (H, W, 3) uint8.
        plain: Its (1, h, w, 768) DCT coefficients, along the axes of `colours`.
        colours: Of each token.
        describe: Rotates (n, 768) tokens in place, and gives their bases and levels.
        outcome: What a typical plan does to each level.
        distortion: The summed squared error that the picture may have.
        shortfall: What to mend.

    Returns:
        The (1, h, w) grades, and the outcome that they were chosen for.
    """
    grades, rotated, lost = np.zeros(plain.shape[:3], int), plain.copy(), np.empty_like(plain)
    first_bases, token_levels = describe(rotated.reshape(-1, transform.COEFFICIENTS))
    token_bases = replace(first_bases, of_token=first_bases.of_token.reshape(grades.shape))
    token_levels, eased = token_levels.reshape(plain.shape), [outcome.eased(each) for each in _EASINGS]
    for done, grades_per_db in enumerate(_GRADES_PER_DB):
        weights = levels.VARIANCE[levels.UNIT + emphasis.of_grades(grades)].ravel()
        tokens, flat_levels = (each.reshape(len(weights), -1) for each in (rotated, token_levels))
        if done < _EASED_PASSES:
            histogram = Histogram(*_tally(tokens, flat_levels, weights))
            fitting = (each for each in reversed(eased) if each.distortion(histogram) <= distortion)
            outcome = next(fitting, eased[0])
        noise = _lose(tokens, flat_levels, weights, outcome.lost, outcome.noise, lost.reshape(tokens.shape))
        error = transform.COLOURS.T @ Transform(token_bases, colours).synthesise(lost)[0].reshape(3, -1)
        error = np.moveaxis(error.reshape(3, transform.TOKEN * grades.shape[1], -1), 0, 2)[
            : len(image), : image.shape[1]
        ]
        foreseen = (image - error).round().clip(0, 255).astype(np.uint8)
        short_db = shortfall(Foresight(foreseen, colours.pixel_noise(noise.reshape(*grades.shape, 3))[0]))[
            None
        ]
        if not (chosen := short_db > 0).any():
            break
        grades[chosen] = (grades + np.ceil(grades_per_db * short_db))[chosen].clip(max=emphasis.GRADES - 1)
        raised = plain[chosen][None, None]
        emphasis.amplify(raised, emphasis.of_grades(grades[chosen])[None, None])
        bases, token_levels[chosen] = describe(raised[0, 0])
        rotated[chosen], token_bases.of_token[chosen] = raised[0, 0], bases.of_token
        token_bases = replace(token_bases)  # without what it has cached
    return grades, outcome


@kernel
def _tally(tokens: np.ndarray, token_levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(2, levels): each level's count and energy, as the picture's own errors weigh them."""
    tally = np.zeros((2, 256))
    for token in range(len(tokens)):
        share = 1 / weights[token]
        for index in range(tokens.shape[1]):
            tally[0, token_levels[token, index]] += share
            tally[1, token_levels[token, index]] += tokens[token, index] ** 2 * share
    return tally


@kernel
def _lose(
    tokens: np.ndarray,
    token_levels: np.ndarray,
    weights: np.ndarray,
    share: np.ndarray,
    noise: np.ndarray,
    lost: np.ndarray,
) -> np.ndarray:
    """Fill `lost` with what will not arrive of each coefficient. Returns each token's noise by axis."""
    totals = np.zeros((len(tokens), 3))
    for token in range(len(tokens)):
        gain = weights[token] ** -0.5
        for index in range(tokens.shape[1]):
            level = token_levels[token, index]
            lost[token, index] = tokens[token, index] * share[level] * gain
            totals[token, index // AREA] += noise[level] * gain * gain
    return totals
