"""Word vectors for the names of classes: from a file, or learned from the texts."""

from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fewpair.classification.scorers.documents import look_up
from fewpair.classification.scorers.features import Matrix
from fewpair.common.compute import Floats
from fewpair.text.vectors import centred, entries, read_vectors
from fewpair.text.vocabulary import Vocabulary

DIMENSIONS = 100
COMMON_WORDS, RELATED_WORDS = 30_000, 30


def learn_vectors(texts: Matrix, seed: int) -> Floats:
    """Latent semantic analysis of a matrix of texts by words. One row a word, of unit length."""
    _, _, axes = randomized_svd(texts, min(DIMENSIONS, *texts.shape), n_iter=3, random_state=seed % 2**32)
    return centred(axes.T * (texts.sum(axis=0) > 0)[:, None])


def related_words(path: Path, name: list[str]) -> list[str]:
    """The common words that are nearest to the words of a name, nearest first."""
    words = Vocabulary.of([name, [word for _, word, _ in islice(entries(path), COMMON_WORDS)]])
    vectors = read_vectors(path, words)
    nearness = vectors @ vectors[look_up(name, words)].sum(axis=0)
    return [words.tokens[index] for index in np.argsort(-nearness)[:RELATED_WORDS] if nearness[index] > 0]
