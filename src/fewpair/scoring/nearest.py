"""Compares lines with known sentences, by the words and word pairs that they share."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewpair.common.compute import Floats
from fewpair.scoring.coverage import Matrix, learn_ngrams
from fewpair.scoring.overlap import plain_words

ORDER = 2


class SentenceIndex:
    def __init__(self, sentences: Sequence[str]) -> None:
        self._ngrams, found = learn_ngrams(map(plain_words, sentences), ORDER)
        self._holders = found.T.tocsr()

    def similarities(self, lines: Sequence[str]) -> Iterator[Floats]:
        """For each line, the share of its n-grams that each sentence has too.

        An n-gram counts by its rarity, since all lines share the common ones.
        """
        found, holders = self._look_up(lines)
        uses = found.sum(0) + holders.sum(1)
        weighted = (found * np.log((len(lines) + holders.shape[1] + 1) / np.maximum(uses, 1))).tocsr()
        for row, total in enumerate(np.maximum(weighted.sum(1), 1e-9)):
            yield (weighted[[row]] @ holders).toarray()[0] / total

    def nearest_similarity(self, lines: Sequence[str]) -> Floats:
        return np.array([each.max() for each in self.similarities(lines)])

    def coverage(self, lines: Sequence[str]) -> Floats:
        """The share of each line's n-grams that any sentence has."""
        found, holders = self._look_up(lines)
        shares: Floats = found @ (holders.sum(1) > 0) / np.maximum(found.sum(1), 1)
        return shares

    def _look_up(self, lines: Sequence[str]) -> tuple[Matrix, Matrix]:
        """[lines, their n-grams] and [those n-grams, sentences]."""
        ngrams, found = learn_ngrams(map(plain_words, lines), ORDER)
        return found, self._holders[self._ngrams.encode([ngrams.tokens]).ids]
