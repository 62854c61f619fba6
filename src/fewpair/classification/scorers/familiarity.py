"""How much a text is like those that a classifier learned from.

Three statistics are pooled: the best class's lead catches other subjects, log p(x) catches strange
words, and its ratio to a background model without word order catches known words in a strange order.
With a pretrained encoder, the distance from the nearest class takes the place of the lead.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from fewpair.classification.scorers.documents import Documents, look_up, with_ends
from fewpair.classification.scorers.gaussian import Centres
from fewpair.common.compute import Floats
from fewpair.ngram.model import NgramModel
from fewpair.text.vocabulary import UNKNOWN, Vocabulary

# Tuned constants, measured by `benchmarks.classify familiarity`.
STATISTIC_WEIGHTS = np.array([2.0, 1.0, 1.0])
STATISTIC_WEIGHTS_WITH_ENCODER = np.array([6.0, 1.0, 1.0])
LOGISTIC_SCALE = 1.7  # Makes the logistic curve match the normal one.


@dataclass(eq=False)
class TextModel:
    """p(x) for the texts of all classes together, and the background model."""

    vocabulary: Vocabulary
    ngrams: NgramModel
    background: NgramModel
    centres: Centres | None = None

    def statistics(self, documents: Documents, logits: Floats) -> Floats:
        """[N, 3], each higher for a more familiar text."""
        sentences = documents.encoded(self.vocabulary)
        lengths = sentences.lengths + 1
        likelihood = self.ngrams.score(sentences) / lengths
        ratio = likelihood - self.background.score(sentences) / lengths
        subject = (
            self.centres.nearness(documents) if self.centres else logits.max(axis=1) - logits.mean(axis=1)
        )
        return np.stack([subject, likelihood, ratio], axis=1)

    def knows_a_word(self, documents: Documents) -> np.ndarray:
        """Punctuation does not count."""
        words = documents.vocabulary.tokens
        is_known = (look_up(words, self.vocabulary) != UNKNOWN) & [word[0].isalnum() for word in words]
        ids, offsets = with_ends(documents.words)
        return np.logical_or.reduceat(is_known[ids], offsets[:-1])


@dataclass(eq=False)
class Familiarity:
    text_model: TextModel
    reference: Floats
    """The statistics of held-out texts of the kind that the classifier is for, [n, 3]."""

    def __post_init__(self) -> None:
        if self.reference.shape[1:] != STATISTIC_WEIGHTS.shape:
            raise ValueError("the familiarity's reference has the wrong shape")
        self._ranked = np.sort(self._pool(self.reference)) if len(self.reference) else np.zeros(0)

    def of(self, documents: Documents, logits: Floats) -> Floats:
        """Each text's rank among the reference, from 0 to 1: a share r of such texts falls at or below r."""
        ranks = np.ones(len(documents))
        if len(self.reference):
            pooled = self._pool(self.text_model.statistics(documents, logits))
            ranks += np.searchsorted(self._ranked, pooled, side="right")
        return np.where(self.text_model.knows_a_word(documents), ranks / (len(self.reference) + 1), 0.0)

    def _pool(self, statistics: Floats) -> Floats:
        """Fisher's method: a sum of log tail probabilities, so that one very low statistic is enough."""
        standard = (statistics - self.reference.mean(axis=0)) / (self.reference.std(axis=0) + 1e-3)
        weights = STATISTIC_WEIGHTS_WITH_ENCODER if self.text_model.centres else STATISTIC_WEIGHTS
        return np.asarray(log_expit(LOGISTIC_SCALE * standard) @ weights)
