"""Where parts of different kinds meet. Each part owns its tokeniser, so they meet on strings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from fewpair.common.types import Pair, Query


@dataclass(slots=True)
class Candidate:
    """One finished output, with a value for each named feature."""

    text: str
    scores: dict[str, float]
    alignment: Sequence[Pair] = ()
    """Pieces of the source and what each became, in the order of the output."""


class Proposer(Protocol):
    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        """From one to `count` distinct candidates for each query, best first.

        `weights` are the tuned weights of all features, for a search that mixes several. A proposer that
        cannot place terms may ignore them: the translator puts in those that are missing.
        """


class Rescorer(Protocol):
    def rescore(self, pairs: Sequence[Pair]) -> Sequence[float]:
        """One natural log-probability for each source and candidate."""
