"""The best token under Gumbel noise is a sample, so a beam of one over this scorer draws from a network."""

from dataclasses import dataclass
from typing import Generic

from torch import Generator, Tensor

from fewpair.models.neural.layers import gumbel_like
from fewpair.search.scorer import Scorer, State


@dataclass(frozen=True)
class Noisy(Generic[State]):
    scorer: Scorer[State]
    generator: Generator

    def start(self, source: Tensor) -> State:
        return self.scorer.start(source)

    def next_scores(self, state: State) -> Tensor:
        scores = self.scorer.next_scores(state)
        noisy = scores + gumbel_like(scores, self.generator)
        return noisy - noisy.amax(-1, keepdim=True)

    def extend(self, state: State, parents: Tensor, tokens: Tensor) -> State:
        return self.scorer.extend(state, parents, tokens)
