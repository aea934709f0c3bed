"""Which methods meet which conditions."""

from dataclasses import dataclass
from itertools import product

from topolink.settings import Weather

from .rules import RULES

SNRS_DB, EMBEDDINGS, SHARES, KINDS = (5, 10, 20), (1, 5, 10), (0.1, 0.3, 0.5), ("missing", "distorted")
HEADLINE = ((20, "missing", 0.5), (20, "distorted", 0.5), (5, "distorted", 0.5))
METHODS = {
    "default": "Default",
    "no-topology": "Default without its topology",
    "sae": "SAE",
    "sae-sgd": "SAE, trained by the paper's SGD",
    "scn": "SCN, given the topology",
    "lae": "LAE",
    "monotone": "Rule: monotone",
    "face-mean": "Rule: mean of faces and cofaces",
    "laplacian-mean": "Rule: mean of Laplacian neighbours",
    "median": "Rule: median of the order",
    "zero": "Rule: answer 0",
}
_EMBEDDINGS_OF = {"sae": EMBEDDINGS, "default": EMBEDDINGS[1:]}  # the default needs two symbols a row


@dataclass(frozen=True)
class Cell:
    method: str
    embedding: int  # real numbers for each simplex, which is twice the channel uses
    snr_db: float
    kind: str
    share: float

    def weather(self, seed: int) -> Weather:
        return Weather(self.snr_db, seed, *(self.share * (self.kind == kind) for kind in KINDS))

    @property
    def trains(self) -> bool:
        return self.method not in (*RULES, "default", "no-topology")


def cells(headline: bool, methods: list[str] | None = None) -> list[Cell]:
    """The three headline conditions, or the paper's whole grid. Baselines run at the largest embedding."""
    if unknown := set(methods or ()) - set(METHODS):
        raise ValueError(f"a method must be one of {', '.join(METHODS)}, got {unknown.pop()!r}")
    return [
        Cell(method, embedding, *condition)
        for method in dict.fromkeys(methods or (name for name in METHODS if headline or name != "sae-sgd"))
        for embedding in _EMBEDDINGS_OF.get(method, EMBEDDINGS[-1:])[-1 if headline else 0 :]
        for condition in (HEADLINE if headline else product(SNRS_DB, KINDS, SHARES))
    ]
