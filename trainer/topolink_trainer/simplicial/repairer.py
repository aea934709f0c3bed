"""The default receiver's network, and a round of its training."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from topolink.codecs.simplicial.codec import guesser_of
from topolink.codecs.simplicial.guesses import FEATURES, GUESSES, Guesser
from topolink.codecs.simplicial.repair import repair
from topolink.codecs.simplicial.rows import Ladder
from topolink.radio.channel import complex_gaussian
from topolink.radio.channel.damage import Damage, row_of
from topolink.radio.phy import Segment
from topolink.settings import Weather
from topolink.sources.complexes.cochains import Complex
from topolink.sources.complexes.scores import is_right

_WIDTH, _MESSAGE, _LAYERS = 48, 8, 2
_NEAR_MISS = math.log(0.3)  # the worth of a guess that is right but not the very level sent


class Exchange(nn.Module):
    """Each simplex hears its faces and its cofaces. Messages are gated, so a doubtful one can keep quiet."""

    def __init__(self) -> None:
        super().__init__()
        self.speak = nn.Linear(_WIDTH, 2 * _MESSAGE)
        self.update = nn.Linear(_WIDTH + 2 * _MESSAGE, _WIDTH)

    def forward(self, state: Tensor, faces: Tensor, cofaces: Tensor) -> Tensor:
        message = functional.glu(self.speak(state))  # (simplices, _MESSAGE)
        heard = [
            torch.zeros_like(message)
            .scatter_add(0, to[:, None].expand(-1, _MESSAGE), message.index_select(0, source))
            .tanh()
            for to, source in ((faces, cofaces), (cofaces, faces))
        ]
        return state + self.update(torch.cat([state, *heard], 1)).relu()


class Repairer(nn.Module):
    """Features of each simplex's guesses -> messages between faces and cofaces -> a weight for each guess."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, _WIDTH)
        self.exchanges = nn.ModuleList(Exchange() for _ in range(_LAYERS))
        self.head = nn.Linear(_WIDTH, len(GUESSES) + 2)

    def forward(self, features: Tensor, faces: Tensor, cofaces: Tensor) -> tuple[Tensor, Tensor]:
        state = self.embed(features).relu()
        for exchange in self.exchanges:
            state = exchange(state, faces, cofaces)
        logits = self.head(state)
        return logits[:, :-1], logits[:, -1]


def hear(
    sent: Complex, weather: Weather, row_symbols: float, damage: Damage, rng: np.random.Generator
) -> tuple[Ladder, Guesser]:
    """The rows through noise and damage: the link's twin, without its pilots and modem."""
    snr, count = 10 ** (weather.snr_db / 10), round(row_symbols * len(sent.values))
    ladder, rows = Ladder.suited(sent.values, snr, row_symbols), row_of(count, len(sent.values))
    symbols = np.where(
        damage.distorted[rows], complex_gaussian(count, 1, rng), ladder.rows(sent.values, count)
    )
    symbols = (symbols + complex_gaussian(count, 1 / snr, rng)) * ~damage.missing[rows]
    return ladder, guesser_of(
        sent.skeleton, ladder, [Segment(0, 0, symbols, np.full(count, snr, np.float32))]
    )


def play(
    network: Repairer, sent: Complex, weather: Weather, damage: Damage, rng: np.random.Generator
) -> tuple[Tensor, np.ndarray]:
    """The loss summed over the receiver's passes, and the values that it ends with."""
    ladder, guesser = hear(sent, weather, rng.uniform(2.5, 5), damage, rng)
    true_levels = ladder.nearest(sent.values * 10.0**ladder.decimals)[:, None]
    links = [torch.from_numpy(places) for places in sent.skeleton.links]
    losses = []

    def weigh(features: np.ndarray, levels: np.ndarray) -> list[np.ndarray]:
        choice, distorted = network(torch.from_numpy(features), *links)
        right = is_right(ladder.values[levels], sent.values[:, None])
        worth = np.where(levels == true_levels, 0, np.where(right, _NEAR_MISS, -50))
        worth = np.c_[worth, np.where(right.any(1), -50, 0)].astype(np.float32)
        losses.append(
            -(choice.log_softmax(1) + torch.from_numpy(worth)).logsumexp(1).mean()
            + 0.2
            * functional.binary_cross_entropy_with_logits(distorted, torch.tensor(damage.distorted).float())
        )
        return [choice.detach().numpy(), distorted.detach().numpy()]

    belief, _ = repair(guesser, weigh)
    return torch.stack(losses).sum(), ladder.values[belief.levels]
