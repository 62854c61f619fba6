"""Describes the words of one language by their contexts, and by their spelling."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.lexicon.similarity import Sparse
from fewpair.text.tokens.vocabulary import START, RaggedIds, Vocabulary

MAX_WORDS = 20_000
WINDOW = 8
ROLE_SIZE = 100


@dataclass(frozen=True)
class Contexts:
    """Rows and columns are `words`: the commonest first, with the sentence's edge among them."""

    words: list[str]
    counts: Floats
    following: Sparse
    """How often the column's word comes right after the row's."""
    nearby: Sparse
    """How often it comes in the same sentence within a window."""

    @classmethod
    def of(cls, vocabulary: Vocabulary, sentences: RaggedIds) -> "Contexts":
        counts = sentences.counts(len(vocabulary))
        counts[START] += sentences.size + 1
        common = np.argsort(-counts, kind="stable")[: min(MAX_WORDS, np.count_nonzero(counts))]
        rank = np.full(len(vocabulary), -1, np.int32)
        rank[common] = np.arange(len(common))
        following = after = sparse.csr_array((len(common), len(common)), dtype=np.float32)
        for piece in sentences.pieces():
            next_to, within_window = _cooccurrences(piece, rank, len(common))
            following, after = following + next_to, after + within_window
        words = [vocabulary.tokens[word] for word in common]
        return cls(words, counts[common].astype(float), following, (after + after.T).astype("f4").tocsr())

    def rows_of(self, words: Iterable[str]) -> Ints:
        """-1 for a word that is not among them."""
        rows = {word: row for row, word in enumerate(self.words)}
        return np.array([rows.get(word, -1) for word in words])

    def neighbourhoods(self, words: int, contexts: int = 100) -> Floats:
        """For the commonest words, which of the very commonest stand right before and after them."""
        sides = [
            matrix.tocsr()[:words][:, :contexts].toarray() for matrix in (self.following, self.following.T)
        ]
        return np.hstack([normalize(np.sqrt(side)) for side in sides])

    def classes(self, count: int) -> dict[str, int]:
        """Clusters the words that are seen a few times by their neighbours. A small text gets no classes."""
        from sklearn.cluster import KMeans

        if (size := int(np.count_nonzero(self.counts >= 3))) <= 4 * count:
            return {}
        points = self.neighbourhoods(size)
        labels = KMeans(min(count, len({row.tobytes() for row in points})), random_state=0).fit_predict(
            points
        )
        return dict(zip(self.words, labels.tolist(), strict=False))

    def roles(self) -> Floats:
        """Dense vectors that are alike for words which stand in like places."""
        sides = self.following, self.following.T, self.nearby
        common = np.count_nonzero(self.counts >= 5)  # Rarer contexts add only work.
        return condensed(sparse.hstack([association(each)[:, :common] for each in sides]))


def _cooccurrences(sentences: RaggedIds, rank: Ints, size: int) -> tuple[Sparse, Sparse]:
    """How often each word comes right after another, and after it within the window."""
    text = np.insert(sentences.ids, sentences.offsets, START)
    sentence, text = np.cumsum(text == START, dtype=np.int32), rank[text]

    def together(distance: int, within_sentence: bool) -> Sparse:
        left, right = text[:-distance], text[distance:]
        kept = (left >= 0) & (right >= 0)
        if within_sentence:
            kept &= (sentence[:-distance] == sentence[distance:]) & (left != rank[START])
        ones = np.ones(kept.sum(), np.float32)
        return sparse.csr_array((ones, (left[kept], right[kept])), shape=(size, size))

    return together(1, False), sum(together(each, True) * each**-0.5 for each in range(1, WINDOW + 1))


def condensed(matrix: Sparse) -> Floats:
    """Each row as a dense vector of unit length, by a truncated SVD."""
    size = min(ROLE_SIZE, *matrix.shape)
    vectors, strengths, _ = randomized_svd(
        matrix.tocsr(), size, n_iter=1, random_state=0, power_iteration_normalizer="LU"
    )
    return normalize(vectors * strengths**0.5)  # type: ignore[no-any-return]


def dot_products(left: Floats, right: Floats, left_rows: Ints, right_rows: Ints) -> Floats:
    """Of many word pairs of dense vectors, a block at a time."""
    blocks = zip(np.array_split(left_rows, 50), np.array_split(right_rows, 50), strict=True)
    return np.concatenate([np.einsum("cd,cd->c", left[one], right[other]) for one, other in blocks])


def across(source: Sparse, target: Sparse, bridge: Sparse) -> tuple[Sparse, Sparse]:
    """Two languages' contexts, in the target words that `bridge` translates the source's into."""
    reached = sparse.diags_array((bridge.sum(axis=0) > 0).astype("f4"))
    return association(source @ bridge), association(target @ reached)


def association(counts: Sparse) -> Sparse:
    """Positive pointwise mutual information, in rows of unit length. Rare contexts are played down."""
    counts = sparse.csr_array(counts)
    columns = np.asarray(counts.sum(axis=0)) ** 0.9
    rows = np.repeat(np.asarray(counts.sum(axis=1)), np.diff(counts.indptr))
    information = np.log(counts.data * columns.sum() / (rows * columns[counts.indices]))
    values = np.maximum(information, 0) * (counts.data / (counts.data + 0.5))
    result = sparse.csr_array(
        (values.astype("f4"), counts.indices.copy(), counts.indptr.copy()), shape=counts.shape
    )
    result.eliminate_zeros()
    return normalize(result)
