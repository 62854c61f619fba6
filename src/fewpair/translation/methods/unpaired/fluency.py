"""Judges outputs without references, by how much they read like the target text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewpair.ngram.language_model import LanguageModel
from fewpair.text.tokens.vocabulary import RaggedIds

MIN_RANGE = 0.05  # Nats. In a text without any order, nothing can read well.


@dataclass(frozen=True)
class Fluency:
    """1 is as fluent as real lines that the model has not seen, and 0 as their tokens in random order."""

    model: LanguageModel
    floor: float
    ceiling: float

    @classmethod
    def of(cls, model: LanguageModel, checks: Sequence[str]) -> "Fluency":
        real = model.encode(checks)
        shuffled = RaggedIds(np.random.default_rng(0).permutation(real.ids), real.offsets)
        return cls(model, _mean_score(model, shuffled), _mean_score(model, real))

    def of_texts(self, texts: Sequence[str]) -> float:
        return self.of_ids(self.model.encode(texts))

    def of_ids(self, sentences: RaggedIds) -> float:
        return (_mean_score(self.model, sentences) - self.floor) / max(self.ceiling - self.floor, MIN_RANGE)


def _mean_score(model: LanguageModel, sentences: RaggedIds) -> float:
    return float(model.ngrams.score_tokens(sentences).mean())
