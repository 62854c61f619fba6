"""The rivals of feature matching: auto-encoders whose codes or decoder states are pulled together."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.critics import Discriminator
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.optimiser import Adversary, Objective
from fewpair.neural.training.options import MatchingOptions
from fewpair.neural.training.unpaired.batch import DomainBatch, minor, surprise, total
from fewpair.neural.training.unpaired.denoising import damaged
from fewpair.neural.training.unpaired.feature_matching import Critics, Features
from fewpair.neural.training.unpaired.free_run import FreeRun, Relaxation, Written
from fewpair.text.tokens.subwords import PAD

RELAXATION = Relaxation(temperature=0.1, is_noisy=True, is_hard=False)
WORST_TRUSTED_LOSS = 1.2  # Of a discriminator. Guessing costs 2 log 2, or 1.39.


class _AutoEncoders:
    """A code z is the encoder's states, one vector for each token."""

    def __init__(self, mappings: Mappings, options: MatchingOptions) -> None:
        self.mappings, self.options = mappings, options
        self.codes = lru_cache(1)(self._codes)

    def reconstruction(self, batch: DomainBatch) -> Tensor:
        losses = []
        for domain, (text, code) in enumerate(zip(batch.texts, self.codes(batch), strict=True)):
            home = self.mappings[domain, domain]
            losses.append(surprise(home, home.remember(text, self.drawn(code)), text))
        return total(losses)

    def drawn(self, code: Tensor) -> Tensor:
        return code

    def _codes(self, batch: DomainBatch) -> list[Tensor]:
        homes = (self.mappings[domain, domain] for domain in range(len(batch.texts)))
        return [home.read(text, home.embedding(text)) for home, text in zip(homes, batch.texts, strict=True)]


class LatentVariables(_AutoEncoders):
    """Equation 1: -log p(x | z) + KL(q(z | x) || N(0, I)). A code is q's mean, which translation uses."""

    def __init__(self, mappings: Mappings, options: MatchingOptions) -> None:
        super().__init__(mappings, options)
        self.log_variance = nn.Linear(mappings.config.width, mappings.config.width)

    def objectives(self) -> list[Objective[DomainBatch]]:
        # At the bound's own weight of 1, the decoder learns to do without the code.
        weight = self.options.penalty / self.mappings.config.width
        return [
            Objective("reconstruction", self.reconstruction),
            Objective("divergence", self.divergence, weight),
        ]

    def drawn(self, code: Tensor) -> Tensor:
        spread: Tensor = (self.log_variance(code) / 2).exp()
        return code + spread * torch.randn_like(code)

    def divergence(self, batch: DomainBatch) -> Tensor:
        """In nats for each token."""
        losses = []
        for text, mean in zip(batch.texts, self.codes(batch), strict=True):
            log_variance = self.log_variance(mean)
            nats = (mean.square() + log_variance.exp() - 1 - log_variance).sum(-1) / 2
            losses.append(nats[text != PAD].mean())
        return total(losses)


class LatentMatching(_AutoEncoders):
    """Equation 2 for the middle layer alone. With two domains, one critic compares their codes."""

    def __init__(self, mappings: Mappings, options: MatchingOptions) -> None:
        super().__init__(mappings, options)
        assert isinstance(mappings.config, TransformerConfig)
        self.domain_pairs = list(combinations(range(len(mappings.homes)), 2))
        self.critics = Critics(mappings.config, len(self.domain_pairs), [0], options.critic_layers)

    def objectives(self) -> list[Objective[DomainBatch]]:
        adversary = self.critics.adversary(self.options.critic_clip)
        return [
            Objective("reconstruction", self.reconstruction),
            Objective("penalty", self.penalty, self.options.penalty, adversary),
        ]

    def penalty(self, batch: DomainBatch) -> Tensor:
        codes = [Features(text, [code]) for text, code in zip(batch.texts, self.codes(batch), strict=True)]
        return total(
            [
                self.critics.mean(critic, 0, codes[left]) - self.critics.mean(critic, 0, codes[right])
                for critic, (left, right) in enumerate(self.domain_pairs)
            ]
        )


class _Pass(NamedTuple):
    surprise: Tensor
    taught: list[Tensor]
    """The decoder's states on each domain's text."""
    transferred: dict[int, Written]
    """By the domain that was written."""


class CrossAlignment:
    """The cross-aligned auto-encoder (Shen et al. 2017).

    For each domain, a discriminator tells the decoder's states on real text from its states when it writes
    freely, from the code of another domain's text.
    """

    def __init__(self, free_run: FreeRun, weight: float) -> None:
        self.mappings, self.free_run, self.weight = free_run.mappings, free_run, weight
        self.discriminators = nn.ModuleList(
            Discriminator(self.mappings.config.width) for _ in self.mappings.homes
        )
        self.passed, self.mistakes = lru_cache(1)(self._pass), lru_cache(1)(self._mistakes)

    def objectives(self) -> list[Objective[DomainBatch]]:
        return [
            Objective("reconstruction", lambda batch: self.passed(batch).surprise),
            Objective(
                "discernment", lambda batch: -total(self.mistakes(batch)), 1, Adversary(self.discriminators)
            ),
            Objective("exposure", self.exposure, self.weight),
        ]

    def exposure(self, batch: DomainBatch) -> Tensor:
        """-log p(real | transferred). It moves no discriminator, and needs all of them to be good."""
        losses = []
        for domain, (tokens, _, states) in self.passed(batch).transferred.items():
            judge = self.discriminators[domain]
            frozen = {name: each.detach() for name, each in judge.named_parameters()}
            losses.append(F.softplus(-functional_call(judge, frozen, (states, tokens))).mean())
        is_trusted = bool(torch.stack(self.mistakes(batch)).max() < WORST_TRUSTED_LOSS)
        return total(losses) if is_trusted else torch.zeros_like(losses[0])

    def _mistakes(self, batch: DomainBatch) -> list[Tensor]:
        """Each discriminator's cross-entropy. Its gradient reaches no mapping."""
        _, taught, transferred = self.passed(batch)
        return [
            F.softplus(-judge(minor(taught[domain]).detach(), minor(batch.texts[domain]))).mean()
            + F.softplus(judge(transferred[domain].hidden.detach(), transferred[domain].tokens)).mean()
            for domain, judge in enumerate(self.discriminators)
        ]

    def _pass(self, batch: DomainBatch) -> _Pass:
        losses, taught, transferred = [], [], {}
        for way, text in zip(batch.ways, batch.texts, strict=True):
            home = self.mappings[way[0], way[0]]
            code = home.read(text, home.embedding(damaged(text, dropped=0, blanked=0)))
            memory = home.remember(text, code)
            taught.append(home.decode(shifted(text), memory).hidden)
            losses.append(-home.score(taught[-1], memory, text).sum() / (text != PAD).sum())
            transferred[way[1]] = self.free_run(way, self.mappings[way].remember(minor(text), minor(code)))
        return _Pass(total(losses), taught, transferred)
