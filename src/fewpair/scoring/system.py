"""Bayes' rule over parts: proposers suggest outputs, rescorers judge them, and weights join the scores.

score(y) = w1 log p(y|x) + w2 log p(x|y) + w3 log p(y) + w4 |y| + ...
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from operator import mul
from typing import Any, Protocol, Self, runtime_checkable

from fewpair.common.types import Pair, Query
from fewpair.scoring.protocols import Candidate, Proposer, Rescorer

MAX_CANDIDATES = 1000


@runtime_checkable
class NamesItsScores(Protocol):
    """A proposer that knows which scores it gives, so that a misspelt weight is noticed."""

    @property
    def score_names(self) -> set[str]: ...


@dataclass(eq=False)
class System:
    proposers: dict[str, Proposer]
    rescorers: dict[str, Rescorer] = field(default_factory=dict)
    """Each adds one feature, under its name here."""
    weights: dict[str, float] = field(default_factory=dict)
    """A feature that has no weight counts for nothing."""
    pool: int = 1
    """The fewest candidates that each proposer is asked for. Rescorers need a choice."""

    def __post_init__(self) -> None:
        if not (
            self.proposers
            and 0 < self.pool <= MAX_CANDIDATES
            and all(map(math.isfinite, self.weights.values()))
        ):
            raise ValueError("the system's parts, pool or weights are out of range")
        naming = [each.score_names for each in self.proposers.values() if isinstance(each, NamesItsScores)]
        if len(naming) == len(self.proposers) and (
            unknown := set(self.weights).difference(self.rescorers, *naming)
        ):
            raise ValueError(f"no score is named {', '.join(sorted(unknown))}")

    def search(self, queries: Sequence[Query], count: int = 1) -> list[list[Candidate]]:
        """All candidates for each query, best first. They all have the same features."""
        if not queries:
            return []
        wanted = max(count, self.pool)
        offers = {name: part.propose(queries, wanted, self.weights) for name, part in self.proposers.items()}
        pools = [
            _pooled(dict(zip(offers, lists, strict=True))) for lists in zip(*offers.values(), strict=True)
        ]
        if self.rescorers:
            pairs = [
                Pair(query.text, each.text)
                for query, pool in zip(queries, pools, strict=True)
                for each in pool
            ]
            candidates = [each for pool in pools for each in pool]
            for name, rescorer in self.rescorers.items():
                for candidate, score in zip(candidates, rescorer.rescore(pairs), strict=True):
                    candidate.scores[name] = float(score)
        return [sorted(pool, key=self.total, reverse=True) if len(pool) > 1 else pool for pool in pools]

    def best(self, sources: Sequence[str]) -> list[str]:
        return [pool[0].text for pool in self.search([Query(source) for source in sources])]

    def children(self) -> Iterable[object]:
        return [*self.proposers.values(), *self.rescorers.values()]

    def with_children(self, change: Callable[[Any], Any]) -> "System":
        proposers = {name: change(each) for name, each in self.proposers.items()}
        rescorers = {name: change(each) for name, each in self.rescorers.items()}
        return replace(self, proposers=proposers, rescorers=rescorers)

    def scaled(self, features: Collection[str], factor: float) -> "System":
        weights = {name: value * (factor if name in features else 1) for name, value in self.weights.items()}
        return replace(self, weights=weights)

    def total(self, candidate: Candidate) -> float:
        scores = candidate.scores
        return sum(map(mul, map(self.weights.get, scores, repeat(0.0)), scores.values()))  # type: ignore[no-any-return]


def _pooled(offers: Mapping[str, list[Candidate]]) -> list[Candidate]:
    """Where a proposer did not offer a text, its last offer's scores stand in, and `by_NAME` is 0."""
    if len(offers) == 1:
        return next(iter(offers.values()))
    stand_ins = {f"by_{name}": 0.0 for name in offers}
    for offered in offers.values():
        stand_ins |= offered[-1].scores
    pool: dict[str, Candidate] = {}
    for name, offered in offers.items():
        for each in offered:
            pooled = pool.setdefault(
                each.text, replace(each, scores=dict(stand_ins), proposer=each.proposer or name)
            )
            pooled.scores |= each.scores | {f"by_{name}": 1.0}
    return list(pool.values())


@dataclass(eq=False)
class _Nested:
    system: System

    def children(self) -> Iterable[object]:
        return [self.system]

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        return replace(self, system=change(self.system))


@dataclass(eq=False)
class Subsystem(_Nested):
    """A tuned system inside a larger one. It searches with its own weights, and its total is one feature."""

    feature: str

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [
            [replace(each, scores={self.feature: self.system.total(each)}) for each in pool[:count]]
            for pool in self.system.search(queries, count)
        ]


@dataclass(eq=False)
class Replay:
    """Offers candidates that were found earlier, so that weights can be tried without searching again."""

    found: Mapping[str, list[Candidate]]

    @classmethod
    def of(cls, system: System, sources: Sequence[str]) -> "Replay":
        return cls(dict(zip(sources, system.search([Query(text) for text in sources]), strict=True)))

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [self.found[query.text] for query in queries]


@dataclass(eq=False)
class NBestProposer(_Nested):
    """A system's best candidates with all their features, for a judge too slow to guide the search."""

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [pool[:count] for pool in self.system.search(queries, count)]
