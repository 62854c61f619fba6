"""An n-gram model of each class's texts: to score a text, or to make texts up when a class is added."""

from dataclasses import dataclass

import numpy as np

from fewpair.classification.features.documents import Documents, with_ends
from fewpair.common.compute import Floats, Ints
from fewpair.ngram.model import NgramModel
from fewpair.text.tokens.vocabulary import END, Vocabulary


@dataclass(eq=False)
class NgramBayes:
    """Kneser-Ney Bayes: p(x | y) is an n-gram model of class y's texts."""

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


LONGEST_TEXT = 1000


@dataclass(eq=False)
class Rehearsal:
    """How often each word follows each other word in each class: one Markov chain a class."""

    vocabulary: Vocabulary
    keys: Ints
    """Sorted: (class × V + word) × V + next word."""
    counts: Ints

    def __post_init__(self) -> None:
        if self.keys.shape != self.counts.shape or (self.counts < 1).any():
            raise ValueError("the word counts do not fit together")

    @classmethod
    def learn(cls, documents: Documents, classes: Ints) -> "Rehearsal":
        ended, size = with_ends(documents.words), len(documents.vocabulary)
        states = np.repeat(classes.astype(np.int64), ended.lengths) * size + np.roll(ended.ids, 1)
        keys, counts = np.unique(states * size + ended.ids, return_counts=True)
        return cls(documents.vocabulary, keys, counts.astype(np.int32))

    @property
    def classes(self) -> Ints:
        """The classes that have texts."""
        return np.unique(self.keys // len(self.vocabulary) ** 2)

    def sample(self, classes: Ints, random: np.random.Generator) -> list[str]:
        """One text for each entry of `classes`."""
        size, totals = len(self.vocabulary), np.concatenate([[0], np.cumsum(self.counts)])
        texts: list[list[str]] = [[] for _ in classes]
        growing, words = np.arange(len(classes)), np.full(len(classes), END)
        for _ in range(LONGEST_TEXT):
            states = classes[growing] * size + words
            low, high = totals[np.searchsorted(self.keys, [states * size, (states + 1) * size])]
            words = self.keys[np.searchsorted(totals, random.integers(low, high), side="right") - 1] % size
            growing, words = growing[words != END], words[words != END]
            if not len(growing):
                break
            for text, word in zip(growing.tolist(), words.tolist(), strict=True):
                texts[text].append(self.vocabulary.tokens[word])
        return [" ".join(text) for text in texts]
