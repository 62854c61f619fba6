"""Systems, and their cached outputs, as the proposers of a larger system."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from fewpair.common.types import Query
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System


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
            [
                Candidate(each.text, {self.feature: self.system.total(each)}, each.alignment)
                for each in pool[:count]
            ]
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
