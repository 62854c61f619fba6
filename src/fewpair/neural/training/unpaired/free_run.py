"""Runs a decoder on its own outputs, in a way that lets a gradient through."""

from collections.abc import Mapping as Table
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from fewpair.common.types import DomainPair
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.layers import Tensors, gumbel_like
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.unpaired.shortlists import Shortlist, Shortlists
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, START

DECISIVE = 1e4
TOKENS_A_WAIT = 8  # Asking a GPU whether all outputs have ended makes the program wait for it.


class Relaxation(NamedTuple):
    """What stands for a token: softmax((logits + noise) / temperature) times the embedding table."""

    temperature: float
    is_noisy: bool
    is_hard: bool
    """The best token's own embedding takes its place, and only the gradient is that of the softmax."""


class Written(NamedTuple):
    tokens: Tensor
    vectors: Tensor
    hidden: Tensor


@dataclass(frozen=True)
class FreeRun:
    mappings: Mappings
    shortlists: Shortlists
    lengths: Table[DomainPair, Lengths]
    relaxation: Relaxation

    def __call__(self, way: DomainPair, memory: Tensors, shortlist: Shortlist | None = None) -> Written:
        """An output ends where END is chosen, but within the limits of length."""
        mapping, source, shortlist = self.mappings[way], memory[0], shortlist or self.shortlists(way[1])
        shortest, longest, _ = self.lengths[way].limits((source != PAD).sum(1), [])
        ranks = torch.full_like(source[:, :1], START)
        vectors, has_ended = F.embedding(ranks, shortlist.inputs), torch.zeros_like(longest, dtype=torch.bool)
        steps: list[Written] = []
        past: Tensors = ()
        asked_every = 1 if source.is_cpu else TOKENS_A_WAIT
        while not steps or len(steps) % asked_every or not has_ended.all():
            decoded, length = mapping.write(vectors, memory, past), len(steps) + 1
            logits = shortlist.logits(decoded.hidden[:, 0])
            with torch.no_grad():  # A constant, which autograd need not copy the rest for.
                logits[:, END] += torch.where(
                    length >= longest, DECISIVE, torch.where(length < shortest, -DECISIVE, 0)
                )
            choices, vectors = self._relaxed(logits, shortlist.inputs)
            ranks = choices.masked_fill(has_ended, PAD)[:, None]
            vectors, past = vectors[:, None], decoded.past
            steps.append(Written(shortlist.tokens[ranks], vectors, decoded.hidden))
            has_ended = has_ended | (ranks[:, 0] == END)
        return Written(*(torch.cat(each, dim=1) for each in zip(*steps, strict=True)))

    def _relaxed(self, logits: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        temperature, is_noisy, is_hard = self.relaxation
        if is_hard and not logits.requires_grad:
            choices = drawn(logits.softmax(-1)) if is_noisy else logits.max(-1).indices
            return choices, F.embedding(choices, table)
        logits = logits + gumbel_like(logits) if is_noisy else logits
        choices, probabilities = logits.max(-1).indices, (logits / temperature).softmax(-1)
        if not is_hard:
            return choices, probabilities @ table
        return choices, straight_through(choices, probabilities, table)


def drawn(chances: Tensor) -> Tensor:
    """A column for each row, in proportion to its value. This takes a tenth of the time of Gumbel noise."""
    sums = chances.cumsum(-1)
    return torch.searchsorted(sums, sums[:, -1:] * (1 - torch.rand_like(sums[:, :1])))[:, 0].clamp(min=END)


def straight_through(choices: Tensor, probabilities: Tensor, table: Tensor) -> Tensor:
    """The chosen rows of `table`, with the gradient that their expectation would give `probabilities`."""
    expected = probabilities @ table.detach()
    return F.embedding(choices, table) + (expected - expected.detach())
