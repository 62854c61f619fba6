"""An n-gram model with its tokeniser: p(text), for text as users write it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewpair.compute import Floats
from fewpair.models.ngram import NgramModel
from fewpair.protocols import Pair
from fewpair.text.tokeniser import Tokeniser
from fewpair.text.vocabulary import UNKNOWN, Sentences, Vocabulary


@dataclass(eq=False)
class LanguageModel:
    tokeniser: Tokeniser
    vocabulary: Vocabulary
    ngrams: NgramModel

    def encode(self, texts: Sequence[str]) -> Sentences:
        return self.vocabulary.encode([self.tokeniser.forms(text) for text in texts])

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        return list(self.ngrams.score(self.encode([target for _, target in pairs])))

    def familiarity(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The mean log-probability of each text's tokens, and how many it has, with its end."""
        sentences = self.encode(texts)
        lengths = sentences.lengths + 1.0
        return self.ngrams.score(sentences) / lengths, lengths


@dataclass(eq=False)
class UnknownWords:
    """A rescorer that counts against a candidate each word that the text of its language never had."""

    model: LanguageModel

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        ids, offsets = self.model.encode([target for _, target in pairs])
        before = np.concatenate([[0.0], np.cumsum(ids == UNKNOWN)])
        return list(-np.diff(before[offsets]))
