"""Finds pairs of words that may translate each other, and measures how alike they are in several ways."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cpdist
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.lexicon.contexts import Contexts, across, association, dot_products
from fewpair.phrase_based.lexicon.similarity import Sparse, cosines, distinct_pairs, neighbours, strongest
from fewpair.text.spelling import plain_spelling
from fewpair.text.tokens.vocabulary import numbered

BY_CONTEXT, BY_STEM, BY_SPELLING = 15, 6, 4  # Candidates for each source word.
RIDGE = 3.0


class WordPairs(NamedTuple):
    """Rows of the two `Contexts`, sorted by the source's."""

    source: Ints
    target: Ints


class PairFeatures(NamedTuple):
    word_pairs: WordPairs
    context_similarity: list[Floats]
    """Similarity of contexts, which is the surer the commoner the word."""
    others: list[Floats]


class FeatureFinder:
    def __init__(self, source: Contexts, target: Contexts, stem: Callable[[str], str]) -> None:
        self.source, self.target = source, target
        self.family = numbered(map(stem, source.words))
        members = sparse.csr_array(
            (np.ones(len(self.family), "f4"), (self.family, np.arange(len(self.family))))
        )
        self.nearby_family = members @ source.nearby
        self.roles = source.roles(), target.roles()
        self.spellings = [
            np.array(list(map(plain_spelling, side.words)), object) for side in (source, target)
        ]
        trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        spelled = trigrams.fit_transform(np.concatenate(self.spellings))
        self.look_alike = neighbours(
            spelled[: len(source.words)], spelled[len(source.words) :], BY_SPELLING
        ).best

    def find(self, bridge: Sparse) -> PairFeatures:
        """`bridge` is p(target word | source word) for known words. It carries contexts across."""
        source, target = self.source, self.target
        topic = across(source.nearby, target.nearby, bridge)
        family_topic = association(self.nearby_family @ bridge), topic[1]
        after = source.following, target.following
        sides = across(*after, bridge), across(after[0].T, after[1].T, bridge)
        order = [normalize(sparse.hstack(both).tocsr()) for both in zip(*sides, strict=True)]
        near = neighbours(strongest(topic[0]), strongest(topic[1]), BY_CONTEXT)
        near_family = neighbours(strongest(family_topic[0]), strongest(topic[1]), BY_STEM)

        offers = np.hstack([near.best, near_family.best[self.family], self.look_alike])
        word_pairs = WordPairs(*distinct_pairs(offers))
        context_similarity = [
            cosines(*topic, *word_pairs),
            cosines(*family_topic, self.family[word_pairs.source], word_pairs.target),
            cosines(order[0], order[1], *word_pairs),
        ]
        # Some words are near to everything. These features let the classifier allow for that, as CSLS does.
        hubness = [
            near.left_scores.mean(axis=1)[word_pairs.source],
            near.right_scores.mean(axis=1)[word_pairs.target],
            near.right_scores[:, -1][word_pairs.target],
            near_family.right_scores[:, -1][word_pairs.target],
        ]
        others = [*hubness, self._role(bridge, word_pairs), *self._spelling(word_pairs)]
        return PairFeatures(word_pairs, context_similarity, others)

    def _role(self, bridge: Sparse, word_pairs: WordPairs) -> Floats:
        """Similarity after a ridge regression between the languages, which needs no common word order."""
        source, target = self.roles
        gram = (source.T * bridge.sum(axis=1)) @ source + RIDGE * np.eye(source.shape[1])
        mapped = normalize(source @ np.linalg.solve(gram, source.T @ (bridge @ target))).astype("f4")
        return dot_products(mapped, target, *word_pairs)

    def _spelling(self, word_pairs: WordPairs) -> list[Floats]:
        words = self.spellings[0][word_pairs.source], self.spellings[1][word_pairs.target]
        common = cpdist(*words, scorer=Indel.normalized_similarity)
        opening = cpdist(*words, scorer=JaroWinkler.normalized_similarity)
        length = np.array([min(len(word) / 8, 1) for word in self.spellings[0]])[word_pairs.source]
        return [common, np.maximum(common - 0.5, 0) * length, np.maximum(opening - 0.7, 0), common == 1]
