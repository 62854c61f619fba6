"""What one step sees of the domains, and the losses that all the methods have in common."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from fewpair.common.types import DomainPair
from fewpair.neural.models.layers import Tensors, shifted
from fewpair.neural.models.mappings import Mapping, Mappings
from fewpair.neural.training.likelihood import PairBatch
from fewpair.neural.training.optimiser import Objective
from fewpair.text.tokens.subwords import PAD

MINOR_SHARE = 4  # Of two terms, the weaker or the dearer reads one line in so many.


@dataclass(eq=False)
class DomainBatch:
    number: int
    texts: list[Tensor] = field(default_factory=list)
    """Of each domain, or of none."""
    pairs: dict[DomainPair, PairBatch] = field(default_factory=dict)
    outputs: dict[DomainPair, Tensor] = field(default_factory=dict)
    """With online back-translation, what each mapping made of its text."""

    @property
    def ways(self) -> list[DomainPair]:
        return ways_in_turn(len(self.texts), self.number)


def ways_in_turn(domains: int, turn: int) -> list[DomainPair]:
    """One way from each domain and one into each. Over the turns, every two domains meet."""
    shift = 1 + turn % (domains - 1)
    return [(domain, (domain + shift) % domains) for domain in range(domains)]


def minor(lines: Tensor) -> Tensor:
    return lines[: max(1, len(lines) // MINOR_SHARE)]


def surprise(mapping: Mapping, memory: Tensors, text: Tensor, smoothing: float = 0.0) -> Tensor:
    """-log p(text | memory), in nats for each token."""
    hidden = mapping.decode(shifted(text), memory).hidden
    return -mapping.score(hidden, memory, text, smoothing).sum() / (text != PAD).sum()


def total(losses: list[Tensor]) -> Tensor:
    return torch.stack(losses).sum() if losses else torch.zeros(())


def supervision(mappings: Mappings, weight: float, smoothing: float) -> Objective[DomainBatch]:
    """Equation 5: -log p(y | x) - log p(x | y)."""

    def loss(batch: DomainBatch) -> Tensor:
        return total(
            [
                surprise(mappings[way], mappings[way].encode(source), target, smoothing)
                for way, (source, target) in batch.pairs.items()
            ]
        )

    return Objective("supervised", loss, weight)
