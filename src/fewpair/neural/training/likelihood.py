"""Learning from pairs of sentences: their batches, and the objective."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.neural.models.padding import pad
from fewpair.neural.training.batches import LengthBatches
from fewpair.neural.training.optimiser import Objective
from fewpair.text.subwords import PAD, Subwords
from fewpair.text.vocabulary import END, RaggedIds


class PairBatch(NamedTuple):
    source: Tensor
    target: Tensor


class Examples(NamedTuple):
    sources: RaggedIds
    targets: RaggedIds

    @classmethod
    def of(cls, subwords: Subwords, pairs: Sequence[Pair], source_tag: int = END) -> "Examples":
        sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
        return cls(subwords.encode(sources, source_tag), subwords.encode(targets))

    @classmethod
    def unconditioned(cls, subwords: Subwords, lines: Sequence[str]) -> "Examples":
        """Lines as the targets of empty sources."""
        return cls(subwords.encode(repeat("", len(lines))), subwords.encode(lines))

    def followed_by(self, *others: "Examples") -> "Examples":
        return Examples(*(RaggedIds.followed_by(*sides) for sides in zip(self, *others, strict=True)))


class PairBatches:
    """Examples with a side of more than `longest` tokens are left out, and counted in `left_out`."""

    def __init__(
        self, examples: Examples, tokens: int, longest: int, seed: int, device: torch.device
    ) -> None:
        self._examples, self._device = examples, device
        lengths = np.stack([side.lengths for side in examples], axis=1)
        self._rows = np.flatnonzero(lengths.max(axis=1) <= longest)
        self.left_out = len(lengths) - len(self._rows)
        if not len(self._rows):
            raise InputError(
                f"Every pair has over {longest} tokens. Raise 'longest' under [network] in a --config file."
            )
        self._grouped = LengthBatches(lengths[self._rows], tokens, seed)

    def __len__(self) -> int:
        return len(self._grouped)

    def __call__(self, step: int) -> PairBatch:
        rows = self._rows[self._grouped(step)]
        return PairBatch(*(pad(side, rows).to(self._device) for side in self._examples))


def likelihood(network: nn.Module, smoothing: float) -> Objective[PairBatch]:
    """Cross-entropy for each target token, with label smoothing. `network` is called as a `Network` is."""

    def loss(batch: PairBatch) -> Tensor:
        total: Tensor = network(batch.source, batch.target, smoothing).sum()
        return -total / (batch.target != PAD).sum()

    return Objective("likelihood", loss)
