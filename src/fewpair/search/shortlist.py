"""A system's best candidates, to be judged by a part that is too slow to guide the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewpair.protocols import Candidate, Query
from fewpair.search.system import System


@dataclass(eq=False)
class Shortlist:
    """It searches with its own weights, and hands on every feature to be weighed afresh."""

    system: System

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [pool[:count] for pool in self.system.search(queries, count)]
