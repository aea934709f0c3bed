"""A quick forecast of the picture that will arrive, from which each token gets its emphasis."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topolink.codecs.base import Foresight, Shortfall
from topolink.kernels import kernel

from . import emphasis, levels, transform
from .bases import AREA, TokenBases, Transform
from .colours import Colours
from .split import Outcome

type Describe = Callable[[np.ndarray], tuple[TokenBases, np.ndarray]]

_PASSES, _EASED_PASSES = 3, 2  # the later ones hold the water still, so that what they mend stays mended
_GRADES_PER_DB = 0.75  # of shortfall
_EASINGS = np.arange(-8, 8.1, 0.25)  # levels by which steps and water may differ from those of the outcome
MOST_EASED = 2 ** (_EASINGS[-1] / 4)
_EASING_GAP = 1.04  # between the distortions of two neighbours
_FURTHER_EASINGS = 12  # of those, once emphasis has left PSNR to spare


def emphasise(
    image: np.ndarray,
    plain: np.ndarray,
    colours: Colours,
    describe: Describe,
    outcome: Outcome,
    distortion: float,
    shortfall: Shortfall,
) -> tuple[np.ndarray, float]:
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
        The (1, h, w) grades, and the summed squared error to aim for once they weight it.
    """
    grades, rotated, lost = np.zeros(plain.shape[:3], int), plain.copy(), np.empty_like(plain)
    first_bases, token_levels = describe(rotated.reshape(-1, transform.COEFFICIENTS))
    token_bases = replace(first_bases, of_token=first_bases.of_token.reshape(grades.shape))
    token_levels, eased = (
        token_levels.reshape(plain.shape),
        np.array([outcome.eased(each) for each in _EASINGS]),
    )
    most = len(_EASINGS)
    for done in range(_PASSES + 1):
        weights = levels.VARIANCE[levels.UNIT + emphasis.of_grades(grades)].ravel()
        tokens, flat_levels = (each.reshape(len(weights), -1) for each in (rotated, token_levels))
        energy, count = _tally(tokens, flat_levels, weights)
        true, weighted = energy @ np.square(eased[:, 0]).T + count @ eased[:, 1].T
        if done < _EASED_PASSES:
            easing = min(most, max(0, int(np.searchsorted(np.maximum.accumulate(true), distortion)) - 1))
            most = easing + _FURTHER_EASINGS
        if done == _PASSES:
            break
        noise = _lose(tokens, flat_levels, weights, *eased[easing], lost.reshape(tokens.shape))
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
        grades[chosen] = (grades + np.ceil(_GRADES_PER_DB * short_db))[chosen].clip(max=emphasis.GRADES - 1)
        raised = plain[chosen][None, None]
        emphasis.amplify(raised, emphasis.of_grades(grades[chosen])[None, None])
        bases, token_levels[chosen] = describe(raised[0, 0])
        rotated[chosen], token_bases.of_token[chosen] = raised[0, 0], bases.of_token
        token_bases = replace(token_bases)  # without what it has cached
    return grades, weighted[easing] * min(distortion / max(true[easing], 1e-9), _EASING_GAP)


@kernel
def _tally(tokens: np.ndarray, token_levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(2, 2, levels): each level's energy and count; first without the tokens' weights, then with them."""
    tally = np.zeros((2, 2, 256))
    for token in range(len(tokens)):
        share = 1 / weights[token]
        for index in range(tokens.shape[1]):
            level, energy = token_levels[token, index], tokens[token, index] ** 2
            tally[0, 0, level] += energy * share
            tally[1, 0, level] += share
            tally[0, 1, level] += energy
            tally[1, 1, level] += 1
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
