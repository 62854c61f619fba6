"""Where parts that share a vocabulary meet: token by token."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Generator, Tensor

from fewpair.common.compute import Ints
from fewpair.neural.models.layers import gumbel_like

State = TypeVar("State")

SLACK = 3


class Scorer(Protocol[State]):
    """Scores K growing prefixes for each of B sources. A state is never changed in place."""

    def start(self, source: Tensor) -> State:
        """One empty prefix for each row of `source`, [B, S]."""

    def next_scores(self, state: State) -> Tensor:
        """The log-score of each next token, [B, K, V]; -inf forbids it."""

    def extend(self, state: State, parents: Tensor, tokens: Tensor) -> State:
        """Add `tokens` to the prefixes `parents`, which are counted through all sources.

        Both are [B', K'], with a row for each source that is still searched, in order.
        """


class Limits(NamedTuple):
    """What an output may be. Lengths count tokens with END, and there is one for each source."""

    shortest: Tensor
    longest: Tensor
    banned: list[int]


@dataclass(eq=False)
class Lengths:
    """How long outputs are for their inputs. It keeps a summary short, and any output from running on."""

    least_ratio: float
    most_ratio: float

    def __post_init__(self) -> None:
        if not 0 <= self.least_ratio <= self.most_ratio < 1000:
            raise ValueError("the ratios of lengths are out of range")

    @classmethod
    def learn(cls, sources: Ints, targets: Ints) -> "Lengths":
        least, most = np.quantile(targets / sources, [0.02, 0.99]).tolist()
        return cls(least, most)

    def limits(self, sources: Tensor, banned: list[int]) -> Limits:
        shortest = torch.clamp((sources * self.least_ratio).long(), min=2)
        return Limits(shortest, (sources * self.most_ratio).long() + SLACK, banned)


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
