"""An n-gram model with its tokeniser: p(text), for text as users write it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.ngram.model import NgramModel
from fewpair.text.tokens.tokeniser import GLUE, Tokeniser
from fewpair.text.tokens.vocabulary import RESERVED, UNKNOWN, RaggedIds, Vocabulary


@dataclass(eq=False)
class LanguageModel:
    tokeniser: Tokeniser
    vocabulary: Vocabulary
    ngrams: NgramModel
    foreign: bool = False
    """Another tool made it, so its words may have no glue marks and no capitals."""

    def ids(self, sentences: Sequence[Sequence[str]]) -> RaggedIds:
        if self.foreign:
            sentences = [[self._nearest(form) for form in forms] for forms in sentences]
        return self.vocabulary.encode(sentences)

    def encode(self, texts: Sequence[str]) -> RaggedIds:
        return self.ids([self.tokeniser.forms(text) for text in texts])

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        return list(self.ngrams.score(self.encode([target for _, target in pairs])))

    def familiarity(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The mean log-probability of each text's tokens, and how many it has, with its end."""
        sentences = self.encode(texts)
        lengths = sentences.lengths + 1.0
        return self.ngrams.score(sentences) / lengths, lengths

    def frequencies(self, forms: Sequence[str]) -> Floats:
        """The probability of each form without any context."""
        scores: Floats = self.ngrams.arcs["log_probability"][self.ids([forms]).ids]
        return np.exp(scores)

    @cached_property
    def commonest_words(self) -> list[str]:
        order = np.argsort(-self.ngrams.arcs["log_probability"][: len(self.vocabulary)], kind="stable")
        return [self.vocabulary.tokens[word] for word in order.tolist() if word >= len(RESERVED)]

    def _nearest(self, form: str) -> str:
        bare = form.strip(GLUE)
        return next((word for word in (form, bare, bare.lower()) if word in self.vocabulary.ids), form)


@dataclass(eq=False)
class UnknownWords:
    """A rescorer that counts against a candidate each word that the text of its language never had."""

    model: LanguageModel

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        sentences = self.model.encode([target for _, target in pairs])
        return list(-sentences.sums(sentences.ids == UNKNOWN))


@runtime_checkable
class SearchesWithLanguageModel(Protocol):
    """A part whose search is guided by an n-gram model."""

    language_model: LanguageModel

    def with_language_model(self, model: LanguageModel) -> Self: ...
