"""The tokens that each domain writes in training, and how they grow from the commonest to all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewpair.common.compute import Floats
from fewpair.neural.models.copying import CopyingTransformer, signatures
from fewpair.neural.models.layers import at_least_single
from fewpair.neural.models.mappings import Mappings
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import END, START

RESERVED = [PAD, START, END, BLANK]
FIRST_TOKENS = 150
NEW_SIGNATURE = 1.5  # The length of each of the two parts of a new embedding.
UNLISTED = -30.0  # The bias of a token that is not on the list.
REFRESHED_EVERY = 50  # Steps.


class Shortlist(NamedTuple):
    """A domain's tokens by falling frequency, with their rows of the network's tables at one step.

    A token's rank stands for it in the softmax and before the critic. A reserved token is its own rank.
    """

    tokens: Tensor
    ranks: Tensor
    """Of every token of the vocabulary. That of BLANK stands for those that are not on the list."""
    inputs: Tensor
    outputs: Tensor
    bans: Tensor

    def embed(self, tokens: Tensor) -> Tensor:
        return F.embedding(self.ranks[tokens], self.inputs)

    def logits(self, hidden: Tensor) -> Tensor:
        return at_least_single(F.linear(hidden, self.outputs, self.bans))


class Shortlists:
    """A mapping writes only its domain's tokens. Any other could pass a critic by imitating one of them."""

    def __init__(
        self,
        mappings: Mappings,
        counts: Sequence[Floats],
        doubling: int | None = None,
        copied: Sequence[int] = (),
    ) -> None:
        """`counts` are each domain's, of the tokens that it may write.

        With a `doubling`, the lists start short. They double at that step, at twice that step, and so on.
        Tokens that are `copied` never join them.
        """
        self._homes = [mappings[domain, domain] for domain in range(len(counts))]
        self._doubling, self._step = doubling, 0
        orders = (np.argsort(-each, kind="stable")[: np.count_nonzero(each)] for each in counts)
        self.tokens = [
            torch.tensor([*RESERVED, *each[~np.isin(each, [*RESERVED, *copied])]]) for each in orders
        ]
        self._copied = [float(each[list(copied)].sum()) for each in counts]
        self._counts = [
            torch.tensor(each).float()[ids] for each, ids in zip(counts, self.tokens, strict=True)
        ]
        for domain, home in enumerate(self._homes):
            if isinstance(home, CopyingTransformer):
                home.output_bias.data.fill_(UNLISTED)
            self._set_biases(domain, 0, self._size(0))
            self._read_the_rest_as_blank(domain)

    def __len__(self) -> int:
        return len(self._homes)

    def __call__(self, domain: int) -> Shortlist:
        home, size = self._homes[domain], self._size(self._step)
        tokens = self.tokens[domain][:size].to(home.device, non_blocking=True)
        ranks = tokens.new_full([len(home.embedding.weight)], BLANK)
        ranks[tokens] = torch.arange(len(tokens), device=home.device)
        outputs = home.table.index_select(0, tokens)
        bans = outputs.new_zeros(len(tokens))
        is_whole = size >= len(self.tokens[domain]) and not self._copied[domain]
        bans[[PAD, START, BLANK] if is_whole else [PAD, START]] = -torch.inf
        return Shortlist(tokens, ranks, outputs[:, : home.config.width] * home.embedding.scale, outputs, bans)

    def all(self) -> list[Shortlist]:
        return [self(domain) for domain in range(len(self))]

    def advance(self, step: int) -> None:
        """Call it before each step. It changes the weights alike in all processes, and after resuming."""
        if step == self._step or not self._doubling:
            return
        self._step, old, size = step, self._size(step - 1), self._size(step)
        for domain, home in enumerate(self._homes):
            if len(new := self.tokens[domain][old:size]):
                # What the new tokens have in common leads them to the other domains' new tokens first.
                table = home.embedding.weight.data
                rows = signatures(*table.shape)[new] + signatures(size, table.shape[1], seed=1)[-1]
                table[new] = NEW_SIGNATURE * rows.to(table.device)
                self._set_biases(domain, old, size)
            if len(new) or step % REFRESHED_EVERY == 0:
                self._read_the_rest_as_blank(domain)

    def _size(self, step: int) -> int:
        return (
            FIRST_TOKENS << (step // self._doubling).bit_length()
            if self._doubling
            else max(map(len, self.tokens))
        )

    def _set_biases(self, domain: int, first: int, last: int) -> None:
        """Those ranks and BLANK start from their frequencies."""
        home, counts = self._homes[domain], self._counts[domain].clone()
        if isinstance(home, CopyingTransformer):
            counts[BLANK] = counts[last:].sum() + self._copied[domain]
            ranks = [BLANK, *range(first, min(last, len(counts)))]
            biases = (
                (counts[ranks] / (self._counts[domain].sum() + self._copied[domain]))
                .log()
                .clamp(min=UNLISTED)
            )
            home.output_bias.data[self.tokens[domain][ranks]] = biases.to(home.device)

    def _read_the_rest_as_blank(self, domain: int) -> None:
        """Training reads them so through their ranks. A saved network has no list."""
        if self._doubling:
            listed = self.tokens[domain][: self._size(self._step)]
            table = self._homes[domain].embedding.weight.data
            is_unlisted = torch.ones(len(table), dtype=torch.bool).index_fill(0, listed, False)
            table[is_unlisted] = table[BLANK].clone()
