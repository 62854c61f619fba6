"""Compares candidates on the dev pairs, keeps the best, and refits it with the pairs that were held out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from fewpair.scoring.system import System
from fewpair.translation.training.job import Job

MAX_DEV_PAIRS = 1000  # That are tuned on and compared on.
CLEAR_GAIN = 0.005  # Of a metric from 0 to 1, for a less usual choice to win.

Candidate = TypeVar("Candidate")


@dataclass
class Selection(Generic[Candidate]):
    """The best so far. The simplest comes first, and a rival must win by a margin to pay for its work."""

    best: Candidate
    score: float
    margin: float

    @classmethod
    def among(
        cls, candidates: Iterable[Candidate], score: Callable[[Candidate], float], margin: float
    ) -> "Selection[Candidate]":
        """A candidate is made only when its turn comes, and dropped once it has lost."""
        rivals = iter(candidates)
        selection = cls(first := next(rivals), score(first), margin)
        for rival in rivals:
            selection.offer(rival, score(rival))
        return selection

    def offer(self, rival: Candidate, score: float) -> None:
        if score > self.score + self.margin:
            self.best, self.score = rival, score


def refitted(job: Job, weights: dict[str, float], build: Callable[[Job], System]) -> System | None:
    """What `build` makes of all the pairs, with weights that were tuned without some. None if none were."""
    if not job.data.held_out:
        return None
    system = build(replace(job, data=job.data.whole()))
    return replace(system, weights=weights)
