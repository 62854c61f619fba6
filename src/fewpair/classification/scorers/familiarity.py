"""How much a text is like those that a classifier learned from.

Three statistics are pooled: the best class's lead catches other subjects, log p(x) catches strange
words, and its ratio to a background model without word order catches known words in a strange order.
With a pretrained encoder, the distance from the nearest class takes the place of the lead.
All three depend on length, so a short text is compared with held-out texts that were cut as short.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import log_expit

from fewpair.classification.features.documents import Documents, WordTable, with_ends
from fewpair.classification.scorers.bigram_table import BigramTable, word_count
from fewpair.classification.scorers.gaussian import Centres
from fewpair.common.compute import Floats
from fewpair.ngram.model import NgramModel
from fewpair.text.tokens.vocabulary import RESERVED, RaggedIds, Vocabulary

# Tuned constants, measured by `benchmarks.classify familiarity`.
STATISTIC_WEIGHTS = np.array([2.0, 1.0, 1.0])
STATISTIC_WEIGHTS_WITH_ENCODER = np.array([6.0, 1.0, 1.0])
LOGISTIC_SCALE = 1.7  # Makes the logistic curve match the normal one.


def lead(logits: Floats) -> Floats:
    """How far the best class is ahead of the average one."""
    return np.asarray(logits.max(axis=1) - logits.mean(axis=1))


@dataclass(eq=False)
class TextModel:
    """p(x) for the texts of all classes together, and the background model."""

    vocabulary: Vocabulary
    ngrams: NgramModel
    background: NgramModel
    centres: Centres | None = None

    def __post_init__(self) -> None:
        # Compiled code does not check bounds.
        for model in self.ngrams, self.background:
            if model.order > 2 or not len(RESERVED) <= len(self.vocabulary) == word_count(model):
                raise ValueError("the familiarity's language models do not fit its words")

    @cached_property
    def _tables(self) -> tuple[WordTable, BigramTable, BigramTable]:
        return WordTable(self.vocabulary), BigramTable(self.ngrams), BigramTable(self.background)

    @cached_property
    def _is_word(self) -> np.ndarray:
        """Punctuation and the reserved tokens are not."""
        return np.array([token[:1].isalnum() for token in self.vocabulary.tokens])

    def statistics(self, documents: Documents, logits: Floats) -> tuple[Floats, np.ndarray]:
        """[N, 3], each higher for a more familiar text, and whether each text has any known word."""
        words, *models = self._tables
        ended = with_ends(RaggedIds(words.ids(documents)[documents.words.ids], documents.words.offsets))
        likelihood, background = (each.mean_scores(ended) for each in models)
        subject = self.centres.nearness(documents) if self.centres else lead(logits)
        knows_a_word = np.logical_or.reduceat(self._is_word[ended.ids], ended.offsets[:-1])
        return np.stack([subject, likelihood, likelihood - background], axis=1), knows_a_word


@dataclass(eq=False)
class Familiarity:
    text_model: TextModel
    reference: Floats
    """The statistics of held-out texts of the kind that the classifier is for, [n, 3]."""
    cut_references: list[Floats] = field(default_factory=list)
    """The statistics of the same texts, cut ever less short."""
    lengths: list[int] = field(default_factory=list)
    """The number of words in each cut, and last the length from which a text is compared with whole ones."""

    def __post_init__(self) -> None:
        self._references = [*self.cut_references, self.reference]
        if any(each.shape[1:] != STATISTIC_WEIGHTS.shape for each in self._references):
            raise ValueError("the familiarity's reference has the wrong shape")
        if self.cut_references and len(self.lengths) != len(self._references):
            raise ValueError("the familiarity's lengths do not fit its references")
        self._ranked = [np.sort(self._pool(each, each)) for each in self._references if len(each)]

    def of(self, documents: Documents, logits: Floats) -> Floats:
        """Each text's rank among the reference, from 0 to 1: a share r of such texts falls at or below r."""
        ranks = np.zeros(len(documents)) if self._ranked else np.ones(len(documents))
        statistics, knows_a_word = self.text_model.statistics(documents, logits)
        lengths = self.lengths or [1]
        place = np.interp(np.log(documents.words.lengths.clip(1)), np.log(lengths), np.arange(len(lengths)))
        for index, (reference, ranked) in enumerate(zip(self._references, self._ranked, strict=False)):
            rows = np.flatnonzero(np.abs(place - index) < 1)  # Between two cuts, the ranks are interpolated.
            below = np.searchsorted(ranked, self._pool(statistics[rows], reference), side="right")
            ranks[rows] += (1 - np.abs(place[rows] - index)) * (1 + below) / (1 + len(ranked))
        return np.where(knows_a_word, ranks, 0.0)

    def _pool(self, statistics: Floats, reference: Floats) -> Floats:
        """Fisher's method: a sum of log tail probabilities, so that one very low statistic is enough."""
        standard = (statistics - reference.mean(axis=0)) / (reference.std(axis=0) + 1e-3)
        weights = STATISTIC_WEIGHTS_WITH_ENCODER if self.text_model.centres else STATISTIC_WEIGHTS
        return np.asarray(log_expit(LOGISTIC_SCALE * standard) @ weights)
