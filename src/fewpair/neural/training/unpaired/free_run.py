"""Runs a decoder on its own outputs, in a way that lets a gradient through."""

from collections.abc import Mapping as Table
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from fewpair.common.types import DomainPair
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.layers import Tensors, at_least_single, gumbel_like
from fewpair.neural.models.mappings import Mappings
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
    tokens: list[Tensor]
    """Those of each domain, END first. Any other would pass the critic by imitating one of these."""
    lengths: Table[DomainPair, Lengths]
    relaxation: Relaxation

    def __call__(self, way: DomainPair, memory: Tensors) -> Written:
        """An output ends where END is the best token, but within the limits of length."""
        mapping, source = self.mappings[way], memory[0]
        allowed = self.tokens[way[1]].to(source.device, non_blocking=True)
        table = F.embedding(allowed, mapping.embedding.weight)
        shortest, longest, _ = self.lengths[way].limits((source != PAD).sum(1), [])
        vectors = mapping.embedding(torch.full_like(source[:, :1], START))
        has_ended = torch.zeros_like(longest, dtype=torch.bool)
        steps: list[Written] = []
        past: Tensors = ()
        asked_every = 1 if source.is_cpu else TOKENS_A_WAIT
        while not steps or len(steps) % asked_every or not has_ended.all():
            hidden, past, _ = mapping.write(vectors, memory, past)
            logits, length = at_least_single(hidden[:, 0] @ table.T), len(steps) + 1
            with torch.no_grad():  # A constant, which autograd need not copy the rest for.
                logits[:, 0] += torch.where(
                    length >= longest, DECISIVE, torch.where(length < shortest, -DECISIVE, 0)
                )
            choices, vectors = self._relaxed(logits, table)
            vectors = vectors[:, None] * mapping.embedding.scale
            tokens = allowed[choices].masked_fill(has_ended, PAD)
            steps.append(Written(tokens[:, None], vectors, hidden))
            has_ended = has_ended | (tokens == END)
        return Written(*(torch.cat(each, dim=1) for each in zip(*steps, strict=True)))

    def _relaxed(self, logits: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        temperature, is_noisy, is_hard = self.relaxation
        logits = logits + gumbel_like(logits) if is_noisy else logits
        choices = logits.max(-1).indices
        if is_hard and not logits.requires_grad:
            return choices, F.embedding(choices, table)
        probabilities = (logits / temperature).softmax(-1)
        if not is_hard:
            return choices, probabilities @ table
        soft = probabilities @ table.detach()
        return choices, F.embedding(choices, table) + (soft - soft.detach())
