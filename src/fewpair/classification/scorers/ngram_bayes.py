"""Kneser-Ney Bayes: p(x | y) is an n-gram model of class y's texts."""

from dataclasses import dataclass

import numpy as np

from fewpair.classification.scorers.documents import Documents
from fewpair.common.compute import Floats
from fewpair.ngram.model import NgramModel
from fewpair.text.vocabulary import Vocabulary


@dataclass(eq=False)
class NgramBayes:
    vocabulary: Vocabulary
    models: list[NgramModel]

    @property
    def class_count(self) -> int:
        return len(self.models)

    def scores(self, documents: Documents) -> Floats:
        sentences = documents.encoded(self.vocabulary)
        return np.stack([model.score(sentences) for model in self.models], axis=1)

    def word_scores(self, documents: Documents) -> Floats:
        sentences = documents.encoded(self.vocabulary)
        return np.stack([model.score_tokens(sentences) for model in self.models], axis=1)
