"""One seed's test walks, and the scores of a method on them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from topolink.complex_api import send_complex
from topolink.messages import TooSmallBudget
from topolink.radio.channel.damage import Damage
from topolink.sources.complexes.cochains import Complex
from topolink.sources.complexes.scores import is_right, share
from topolink.sources.complexes.skeleton import ORDERS
from topolink_trainer.simplicial.dataset import Dataset, Split, paper_walks
from topolink_trainer.simplicial.online import Recipe, paper_examples, smoothed, train_paper
from topolink_trainer.simplicial.paper import Cochain, cochains_of

from . import rules
from .grid import Cell

Row = dict[str, Any]
_DENSE_WALKS = 4  # on which the SAE's Laplacian is spelt out


@dataclass
class Trials:
    """Every method meets the same walks with the same rows damaged."""

    split: Split
    seed: int
    walks: int
    rounds: int
    model: Path | None = None

    def run(self, cell: Cell) -> Row:
        weathers = [cell.weather(self.seed * self.walks + index) for index in range(self.walks)]
        damages = [
            Damage.draw(sent.skeleton.counts, w) for sent, w in zip(self._tests, weathers, strict=True)
        ]
        method = self._paper if cell.trains else self._rule if cell.method in rules.RULES else self._link
        estimates, extras = method(cell, list(zip(self._tests, weathers, damages, strict=True)))

        found, truth = np.concatenate(estimates), np.concatenate([sent.values for sent in self._tests])
        damaged = np.concatenate([damage.any for damage in damages])
        orders = np.concatenate([sent.skeleton.orders for sent in self._tests])
        right = is_right(found, truth)
        return asdict(cell) | {
            "seed": self.seed,
            "damaged": share(right, damaged),
            "received": share(right, ~damaged),
            "all": float(right.mean()),
            **{f"order_{order}": share(right, damaged & (orders == order)) for order in ORDERS},
            "damaged_error": float(abs(np.nan_to_num(found) - truth)[damaged].mean()),
            "simplices": len(truth) / self.walks,
            **extras,
        }

    @cached_property
    def _tests(self) -> list[Complex]:
        walks, rng = paper_walks(self.split.test), np.random.default_rng([self.seed, 4])
        return [Complex.of(walks.sample(rng)) for _ in range(self.walks)]

    @cached_property
    def _test_cochains(self) -> list[list[Cochain]]:
        return [cochains_of(sent) for sent in self._tests]

    @cached_property
    def _dataset(self) -> list[tuple[Complex, list[Cochain]]]:
        return list(paper_examples(Dataset(self.split.train, varied=False), self.rounds, self.seed))

    def _rule(self, cell: Cell, cases: list[tuple]) -> tuple[list[np.ndarray], Row]:
        return [
            rules.fill(cell.method, sent.skeleton, sent.values, damage.any) for sent, _, damage in cases
        ], {}

    def _link(self, cell: Cell, cases: list[tuple]) -> tuple[list[np.ndarray], Row]:
        """Through the real link. A complex that does not fit the budget counts as all wrong."""
        estimates, reports = [], []
        for sent, weather, _ in cases:
            try:
                result = send_complex(
                    sent,
                    **asdict(weather),
                    ratio=cell.embedding / 2,
                    model=self.model,
                    topology=cell.method == "default",
                )
            except TooSmallBudget:
                estimates.append(np.full(len(sent.values), np.nan))
                continue
            estimates.append(result.values)
            digital = sum(each.digital for each in result.rounds)
            reports.append((result.structure_exact, result.channel_uses, digital, len(sent.values)))
        exact, uses, bits, simplices = np.reshape(reports, (-1, 4)).T
        return estimates, {
            "structure_exact": exact.sum() / len(cases),
            "most_uses": (uses / simplices).max(initial=0),
            "structure_uses": bits.sum() / max(simplices.sum(), 1),
        }

    def _paper(self, cell: Cell, cases: list[tuple]) -> tuple[list[np.ndarray], Row]:
        method, _, optimiser = cell.method.partition("-")
        recipe = Recipe(method, cell.embedding, cell.weather(self.seed), optimiser or "adam")
        network, curve = train_paper(recipe, self._dataset)
        rng = np.random.default_rng([self.seed, 5])
        with torch.no_grad():
            outcomes = [
                network(cochains, weather, damage, rng)
                for cochains, (_, weather, damage) in zip(self._test_cochains, cases, strict=True)
            ]
        pairs = [
            pair
            for outcome, cochains in zip(outcomes[:_DENSE_WALKS], self._test_cochains, strict=False)
            for pair in zip(outcome.factors, cochains, strict=False)
        ]
        extras = {"most_uses": cell.embedding / 2, "curve": smoothed(curve)}
        return [outcome.values for outcome in outcomes], extras | (_structure_scores(pairs) if pairs else {})


def _structure_scores(pairs: list[tuple[tuple[torch.Tensor, torch.Tensor], Cochain]]) -> Row:
    """The rebuilt Laplacians against the true ones. An entry counts as found if it rounds to non-zero."""
    errors, blank_errors, tallies = [], [], np.zeros(3)
    for (rows, form), cochain in pairs:
        rebuilt, true = (rows @ form @ rows.T).numpy(), cochain.laplacian.toarray()
        errors.append(abs(rebuilt - true).mean())
        blank_errors.append(abs(true).mean())
        found, wanted = abs(rebuilt) >= 0.5, true != 0
        tallies += [np.count_nonzero(each) for each in (found & wanted, found, wanted)]
    return {
        "laplacian_error": float(np.mean(errors)),
        "blank_laplacian_error": float(np.mean(blank_errors)),
        "precision": tallies[0] / max(tallies[1], 1),
        "recall": tallies[0] / max(tallies[2], 1),
    }
