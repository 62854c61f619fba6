"""Feature matching with a critic on each token, whose gradient is an exact expectation.

A step draws outputs with no gradient, and then reads them once more with teacher forcing. That gives the
mapping's distribution at each place, and the critic gives a verdict on every token that could stand there.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.common.types import DomainPair
from fewpair.neural.models.critics import TokenCritic
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.optimiser import Adversary, Objective
from fewpair.neural.training.options import MatchingOptions
from fewpair.neural.training.unpaired.batch import DomainBatch, minor, total
from fewpair.neural.training.unpaired.feature_matching import reconstruction_weight, round_trip_loss
from fewpair.neural.training.unpaired.free_run import FreeRun, straight_through
from fewpair.neural.training.unpaired.shortlists import Shortlist
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END

ENTROPY = 0.02  # Without this bonus a mapping settles on its first guesses.
CRITIC_PACE = 2.0


class Crossing(NamedTuple):
    """What a mapping made of some lines. Axes: B lines, S and T tokens, and V tokens that it can write."""

    way: DomainPair
    text: Tensor
    """[B, S]."""
    made_up: Tensor
    """The outputs that were drawn, [B, T]."""
    probabilities: Tensor
    """The distribution at each place of the outputs, [B, T, V]. It carries the mapping's gradient."""


def cross(
    free_run: FreeRun,
    lists: Sequence[Shortlist],
    way: DomainPair,
    text: Tensor,
    made_up: Tensor | None = None,
) -> Crossing:
    mapping, source, target = free_run.mappings[way], lists[way[0]], lists[way[1]]
    memory = mapping.remember(text, mapping.read(text, source.embed(text)))
    if made_up is None:
        with torch.no_grad():
            made_up = free_run(way, memory, target).tokens
    decoded = mapping.write(target.embed(shifted(made_up)), memory)
    return Crossing(way, text, made_up, target.logits(decoded.hidden).softmax(-1))


def reconstruction_loss(mappings: Mappings, lists: Sequence[Shortlist], crossing: Crossing) -> Tensor:
    """The way back reads the drawn tokens, and its gradient reaches the way there straight through them."""
    (source, target), text, made_up, probabilities = crossing
    vectors = straight_through(lists[target].ranks[made_up], probabilities, lists[target].inputs)
    return round_trip_loss(mappings[target, source], made_up, vectors, text, lists[source])


def critic_loss(critic: TokenCritic, real: Tensor, made_up: Tensor) -> Tensor:
    """The critic's logistic loss for each token. `real` is [B, S], and `made_up` [B', T]."""
    return _mean(F.softplus(-critic(real)), real != PAD) + _mean(F.softplus(critic(made_up)), made_up != PAD)


@torch.no_grad()
def rewards_of(
    critic: TokenCritic, made_up: Tensor, probabilities: Tensor, weight: float, entropy: float
) -> Tensor:
    """For each token at each place, [B, T, V]: the verdict's softplus, and a bonus for being unlikely."""
    verdicts = critic.alternatives(made_up, probabilities.shape[-1]).float()
    rewards = verdicts.clamp_(max=20).exp_().add_(1).log_().mul_(weight)  # In place, since it is large.
    return rewards.sub_(probabilities.add(1e-30).log_(), alpha=entropy) if entropy else rewards


def expected_penalty(probabilities: Tensor, rewards: Tensor, made_up: Tensor) -> Tensor:
    """Minus the mean reward. A critic of single tokens cannot judge length, so END is left out of it."""
    is_judged = (made_up != PAD) & (made_up != END)
    rewards = rewards * (is_judged / is_judged.sum().clamp(min=1))[..., None]
    rewards[..., END] = rewards.gather(-1, made_up[..., None])[..., 0]
    return -probabilities.flatten().dot(rewards.flatten())


def _mean(values: Tensor, is_counted: Tensor) -> Tensor:
    return (values * is_counted).sum() / is_counted.sum().clamp(min=1)


class TokenMatching:
    def __init__(self, free_run: FreeRun, options: MatchingOptions) -> None:
        self.free_run, self.options = free_run, options
        self._critics = [TokenCritic(len(each)) for each in free_run.shortlists.tokens]
        self.critics = nn.ModuleList(self._critics)
        self._crossed = lru_cache(1)(self._cross)  # All terms need it.

    def objectives(self) -> list[Objective[DomainBatch]]:
        adversary = Adversary(self.critics, pace=CRITIC_PACE)
        return [
            Objective("reconstruction", self.reconstruction, reconstruction_weight(self.options)),
            Objective("discernment", self.discernment, bool(self.options.penalty), adversary),
            Objective("penalty", self.penalty, bool(self.options.penalty or self.options.has("entropy"))),
        ]

    def reconstruction(self, batch: DomainBatch) -> Tensor:
        lists, crossings = self._crossed(batch)
        fewer = (Crossing(way, *map(minor, tensors)) for way, *tensors in crossings)
        return total([reconstruction_loss(self.free_run.mappings, lists, each) for each in fewer])

    def discernment(self, batch: DomainBatch) -> Tensor:
        (lists, crossings), losses = self._crossed(batch), []
        for way, _, made_up, _ in crossings:
            real, ranks = batch.texts[way[1]], lists[way[1]].ranks
            losses.append(
                critic_loss(self._critics[way[1]], ranks[real], ranks[batch.outputs.get(way, made_up)])
            )
        return -total(losses)

    def penalty(self, batch: DomainBatch) -> Tensor:
        (lists, crossings), options, losses = self._crossed(batch), self.options, []
        for (_, target), text, made_up, probabilities in crossings:
            ranks, entropy = lists[target].ranks, ENTROPY * options.has("entropy")
            rewards = rewards_of(
                self._critics[target], ranks[made_up], probabilities, options.penalty, entropy
            )
            if options.identity:
                rewards += torch.zeros_like(rewards[:, 0]).scatter_(1, ranks[text], options.identity)[:, None]
            losses.append(expected_penalty(probabilities, rewards, ranks[made_up]))
        return total(losses)

    def _cross(self, batch: DomainBatch) -> tuple[list[Shortlist], list[Crossing]]:
        lists = self.free_run.shortlists.all()
        if self.options.has("back-translation"):
            given = [(way, minor(batch.texts[way[0]]), minor(each)) for way, each in batch.outputs.items()]
            return lists, [cross(self.free_run, lists, *each) for each in given]
        return lists, [cross(self.free_run, lists, way, batch.texts[way[0]]) for way in batch.ways]
