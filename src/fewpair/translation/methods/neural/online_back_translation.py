"""Outputs for the unpaired text, from a running average of the mappings, for many steps at once."""

from collections.abc import Callable, Mapping
from copy import deepcopy

import numpy as np
from torch import Tensor

from fewpair.common.types import DomainPair
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.models.padding import pad
from fewpair.neural.training.unpaired.batch import DomainBatch
from fewpair.text.tokens.subwords import PAD, Subwords
from fewpair.text.tokens.vocabulary import END, RaggedIds
from fewpair.translation.methods.neural.validation import greedy_tokens

# Measured by benchmarks.fmae.
STEPS_A_ROUND = 25
RENEWED = 0.5  # The share of the average that each round replaces.


class OnlineBackTranslation:
    """Adds outputs to batches. A search of many lines at once costs a fraction of a search at each step.

    The average changes only between rounds, so a checkpoint that holds it resumes exactly.
    """

    def __init__(
        self,
        mappings: Mappings,
        subwords: Subwords,
        lengths: Mapping[DomainPair, Lengths],
        batches: Callable[[int], DomainBatch],
        batches_a_step: int,
        first_step: int,
    ) -> None:
        self._mappings, self._subwords, self._lengths = mappings, subwords, lengths
        self._batches, self._batches_a_step, self._first_step = batches, batches_a_step, first_step
        self.average = deepcopy(mappings).requires_grad_(False)
        self._renewed_at = -1
        self._ready: dict[int, DomainBatch] = {}

    def __call__(self, number: int) -> DomainBatch:
        step = number // self._batches_a_step - self._first_step
        if step < 0:
            return self._batches(number)
        if step % STEPS_A_ROUND == 0 and step != self._renewed_at:
            self._renewed_at = step
            for mean, weights in zip(self.average.parameters(), self._mappings.parameters(), strict=True):
                mean.lerp_(weights.detach(), RENEWED if step else 1)
        if number not in self._ready:
            steps_left = STEPS_A_ROUND - step % STEPS_A_ROUND
            batches = [self._batches(number + each * self._batches_a_step) for each in range(steps_left)]
            for way in {way for batch in batches for way in batch.ways}:
                self._translate(way, [batch for batch in batches if way in batch.ways])
            self._ready |= {batch.number: batch for batch in batches}
        return self._ready.pop(number)

    def _translate(self, way: DomainPair, batches: list[DomainBatch]) -> None:
        texts: list[Tensor] = [batch.texts[way[0]] for batch in batches]
        sources = RaggedIds.of(
            [each for each in row if each != PAD] for text in texts for row in text.tolist()
        )
        self.average.eval()
        found = greedy_tokens(self.average[way], self._subwords, self._lengths[way])(sources)
        outputs = RaggedIds.of([*each, END] for each in found)
        rows = np.split(np.arange(sources.size), np.cumsum([len(text) for text in texts])[:-1])
        for batch, own in zip(batches, rows, strict=True):
            batch.outputs[way] = pad(outputs, own).to(texts[0].device)
