"""Learning from pairs of sentences: their batches, and the objective."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fewpair.common.compute import Ints
from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.neural.models.padding import cut, pad
from fewpair.neural.training.optimiser import Objective
from fewpair.text.tokens.subwords import PAD, Subwords
from fewpair.text.tokens.vocabulary import END, RaggedIds

BANDS = (1, 2, 3, 5)  # Widths of the bands of length that are tried. The one with least padding is kept.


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

    def __call__(self, step: int, steps_an_epoch: int | None = None) -> PairBatch:
        rows = self._rows[self._grouped(step, steps_an_epoch)]
        return PairBatch(*(pad(side, rows).to(self._device, non_blocking=True) for side in self._examples))


def likelihood(network: nn.Module, smoothing: float) -> Objective[PairBatch]:
    """Cross-entropy for each target token, with label smoothing. `network` is called as a `Network` is."""

    def loss(batch: PairBatch) -> Tensor:
        total: Tensor = network(batch.source, batch.target, smoothing).sum()
        return -total / (batch.target != PAD).sum()

    return Objective("likelihood", loss)


class LengthBatches:
    """`batches(number)` gives the examples of a batch. It depends on nothing else, so resuming is exact."""

    def __init__(self, lengths: Ints, tokens: int, seed: int) -> None:
        """`lengths` is [examples] or [examples, sides]. Each padded side holds at most `tokens` tokens."""
        lengths = lengths.reshape(len(lengths), -1)
        self._seed = seed
        ways = [_grouped(lengths, band, tokens) for band in (BANDS if lengths.shape[1] > 1 else [1])]
        _, self._ranks, self._bounds = min(ways, key=lambda way: way[0])
        self._epoch = -1
        self._batches: list[Ints] = []

    def __len__(self) -> int:
        """The steps in an epoch."""
        return len(self._bounds) + 1

    def __call__(self, step: int, steps_an_epoch: int | None = None) -> Ints:
        """Texts with the same seed and `steps_an_epoch` give their short lines at the same steps."""
        count = steps_an_epoch or len(self)
        epoch, place = divmod(step, count)
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            turns = ((random.permutation(count) + random.random()) * len(self) / count).astype(int)
            batches = np.split(np.lexsort([random.random(len(self._ranks)), self._ranks]), self._bounds)
            self._epoch, self._batches = epoch, [batches[turn] for turn in turns]
        return self._batches[place]


def _grouped(lengths: Ints, band: int, tokens: int) -> tuple[int, Ints, list[int]]:
    """The tokens with padding, each example's rank, and where to cut.

    Examples go by bands of one side's length, and within these up and down the other's, in a zigzag.
    """
    first, last = lengths[:, 0].astype(np.int64), lengths[:, -1].astype(np.int64)
    size = int(lengths.max()) + 1
    ranks = (last // band * size + np.where(last // band % 2, size - 1 - first, first)) * size + last
    ordered = lengths[np.argsort(ranks, kind="stable")]
    bounds = cut(ordered.max(axis=1), tokens)
    longest = np.maximum.reduceat(ordered, [0, *bounds]).sum(axis=1)
    return int(longest @ np.diff([0, *bounds, len(ordered)])), ranks, bounds
