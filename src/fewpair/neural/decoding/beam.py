"""The one beam search: batched, over any `Scorer` of next tokens."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Generator, Tensor

from fewpair.common.compute import Ints
from fewpair.neural.models.layers import gumbel_like
from fewpair.text.tokens.vocabulary import END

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


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without END."""
    score: float

    @property
    def score_per_token(self) -> float:
        return self.score / (len(self.tokens) + 1)


@torch.inference_mode()
def beam_search(scorer: Scorer[State], source: Tensor, width: int, limits: Limits) -> list[list[Hypothesis]]:
    """Up to `width` outputs for each source, by their score per token, best first."""
    finished: list[list[Hypothesis]] = [[] for _ in source]
    searched = torch.arange(len(source), device=source.device)
    state, totals = scorer.start(source), torch.zeros(len(source), 1, device=source.device)
    prefixes = source.new_empty(len(source), 0)
    for length in range(1, int(limits.longest.max()) + 1):
        scores = totals[:, :, None] + scorer.next_scores(state)
        _forbid(scores, length < limits.shortest[searched], length >= limits.longest[searched], limits.banned)
        sources, beams, vocabulary = scores.shape
        # At most `beams` of these end, which leaves `width` to go on.
        totals, choices = scores.flatten(1).topk(min(width + beams, beams * vocabulary))
        parents = choices // vocabulary + beams * torch.arange(sources, device=source.device)[:, None]
        tokens = choices % vocabulary

        ends = ((tokens == END) & totals.isfinite())[:, :width].nonzero(as_tuple=True)
        for index, *found in zip(
            *(x.tolist() for x in (searched[ends[0]], prefixes[parents[ends]], totals[ends])), strict=True
        ):
            finished[index].append(Hypothesis(*found))

        totals, kept = totals.masked_fill(tokens == END, -torch.inf).topk(min(width, totals.shape[1]))
        leaders = zip(searched.tolist(), (totals[:, 0] / length).tolist(), strict=True)
        rows = [
            row for row, (index, leader) in enumerate(leaders) if _is_open(finished[index], leader, width)
        ]
        if not rows:
            break
        parents, tokens = parents.gather(1, kept)[rows], tokens.gather(1, kept)[rows]
        searched, totals = searched[rows], totals[rows]
        prefixes = torch.cat([prefixes[parents.flatten()], tokens.reshape(-1, 1)], dim=1)
        state = scorer.extend(state, parents, tokens)
    return [sorted(found, key=lambda each: -each.score_per_token)[:width] for found in finished]


def _forbid(scores: Tensor, is_too_short: Tensor, must_end: Tensor, banned: list[int]) -> None:
    ending = scores[:, :, END].masked_fill((is_too_short & ~must_end)[:, None], -torch.inf)
    scores[:, :, banned] = -torch.inf
    scores[must_end.nonzero()[:, 0]] = -torch.inf
    scores[:, :, END] = ending


def _is_open(finished: list[Hypothesis], leader: float, width: int) -> bool:
    """Whether a source lacks outputs, or its leading prefix is so far better than all of them."""
    if len(finished) < width:
        return leader > -torch.inf
    return leader > max(each.score_per_token for each in finished)
