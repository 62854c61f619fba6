"""Auto-encoders whose codes are pulled together: towards one prior, or towards each other.

A code z is the encoder's states, one vector for each token.
"""

from functools import lru_cache
from itertools import combinations

import torch
from torch import Tensor, nn

from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import MatchingOptions
from fewpair.neural.training.unpaired.batch import DomainBatch, surprise, total
from fewpair.neural.training.unpaired.feature_matching import Critics, Features
from fewpair.text.subwords import PAD


class _AutoEncoders:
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
