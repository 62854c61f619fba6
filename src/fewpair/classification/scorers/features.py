"""Linear models over TF-IDF weights of words, of four-letter pieces of words, and of pairs of words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewpair.classification.scorers.documents import Documents, code_points, look_up, with_ends
from fewpair.common.compute import Floats, Ints, compiled
from fewpair.text.vocabulary import END, RESERVED, UNKNOWN, RaggedIds, Vocabulary

Matrix = Any  # A SciPy sparse array, which has no types.

PIECE_LETTERS = 4
PIECE_HASH = 1_114_117 ** np.arange(PIECE_LETTERS)  # The base exceeds every code point.
# Tuned constants, measured by `benchmarks.classify accuracy`.
LESSER_WEIGHT = 0.6
"""The weight of a piece or a pair, where a word has 1."""
RARITY_POWER = 1.2
MANY_DOCUMENTS = 2000  # From here on, features seen once are most of the model and add nothing to it.
OPENING, LATE_WEIGHT = 20, 0.3
UNKNOWN_LESSER = 1  # The column of the start symbol, which no text holds: unknown pieces and pairs.


@dataclass(eq=False)
class Features:
    """The columns are the words, then the pieces, then the pairs."""

    words: Vocabulary
    pieces: Ints
    pairs: Ints
    """Both are sorted keys, with a 0 that matches nothing."""
    weights: Floats
    """The weight of each column. Rare features weigh more."""

    def __post_init__(self) -> None:
        sizes = len(self.words), len(self.pieces), len(self.pairs)
        if self.weights.shape != (sum(sizes),) or len(self.words) < len(RESERVED) or not all(sizes):
            raise ValueError("the features' arrays do not fit together")

    @classmethod
    def learn(cls, documents: Documents) -> "Features":
        min_count = 2 if len(documents) >= MANY_DOCUMENTS else 1
        words = documents.common_words(min_count)
        pieces = np.union1d([0], _piece_keys(words).ids)
        ids = with_ends(documents.encoded(words)).ids
        is_known = (ids != UNKNOWN) & (np.roll(ids, 1) != UNKNOWN)
        keys, counts = np.unique(_pair_keys(ids)[is_known], return_counts=True)
        pairs = np.concatenate([[0], keys[counts >= min_count]])
        weights = np.full(len(words) + len(pieces) + len(pairs), LESSER_WEIGHT, np.float32)
        weights[: len(words)], weights[UNKNOWN_LESSER] = 1, LESSER_WEIGHT
        features = cls(words, pieces, pairs, weights)
        frequency = np.bincount(features.matrix(documents).indices, minlength=len(features))
        features.weights *= (1 + np.log((1 + len(documents)) / (1 + frequency))) ** RARITY_POWER
        return features

    def __len__(self) -> int:
        return len(self.weights)

    def matrix(self, documents: Documents) -> Matrix:
        """[N, columns]. Unknown features count towards a row's unit length, so strange texts score low."""
        ended = with_ends(documents.words)
        arrays = _weigh(*self._columns(documents.vocabulary, ended), ended.offsets, self.weights)
        return csr_array(arrays, (len(documents), len(self)))

    def shares(self, documents: Documents) -> Matrix:
        """[T + N, columns]: `matrix`, with each weight divided among the words that gave rise to it."""
        ended = with_ends(documents.words)
        by_word = self._columns(documents.vocabulary, ended)
        columns, words = by_word.ids, np.repeat(np.arange(by_word.size), by_word.lengths)
        rows = np.repeat(np.arange(ended.size), ended.lengths)[words]
        _, which = np.unique(rows * len(self) + columns, return_inverse=True)
        emphasis = _emphasis(words - ended.offsets[rows])
        values = self.matrix(documents)[rows, columns] * emphasis / np.bincount(which, emphasis)[which]
        # A pair gives half of its weight to its first word, unless it opens the text.
        is_shared = (columns >= len(self) - len(self.pairs)) & (words > ended.offsets[rows])
        values[is_shared] /= 2
        entries = np.concatenate([words, words[is_shared] - 1]), np.concatenate([columns, columns[is_shared]])
        return csr_array((np.concatenate([values, values[is_shared]]), entries), (by_word.size, len(self)))

    def _columns(self, vocabulary: Vocabulary, ended: RaggedIds) -> RaggedIds:
        """For each word and each end: its own column, those of its pieces, and that of the pair it closes."""
        words = look_up(vocabulary.tokens, self.words)
        keys, bounds = _piece_keys(vocabulary)
        pieces = _find(keys, self.pieces, len(self.words))
        pairs = _find(_pair_keys(words[ended.ids]), self.pairs, len(self.words) + len(self.pieces))
        return RaggedIds(*_interleave(ended.ids, words, pieces, bounds, pairs))


def _find(keys: Ints, table: Ints, first_column: int) -> Ints:
    order, places = np.argsort(keys), np.empty(len(keys), np.int64)  # A search in order stays in cache.
    places[order] = np.minimum(np.searchsorted(table, keys[order]), len(table) - 1)
    return np.where(table[places] == keys, first_column + places, UNKNOWN_LESSER)


def _piece_keys(vocabulary: Vocabulary) -> RaggedIds:
    """For each word, hashes of its pieces, which tie together forms, compounds and misspellings."""
    words = [""] * len(RESERVED) + vocabulary.tokens[len(RESERVED) :]
    codes = code_points(f" {' '.join(words)} " + " " * PIECE_LETTERS).astype(np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(codes, PIECE_LETTERS)
    is_in_a_word = (windows[:, 1:-1] != ord(" ")).all(axis=1)  # A space at either end marks the word's edge.
    counts = np.maximum(np.array(list(map(len, words))) + 3 - PIECE_LETTERS, 0)
    return RaggedIds(windows[is_in_a_word] @ PIECE_HASH, np.concatenate([[0], np.cumsum(counts)]))


def _pair_keys(ids: Ints) -> Ints:
    """Each word with the one before it. The end of one text serves as the start of the next."""
    before = np.concatenate([[END], ids])[:-1]
    return (before.astype(np.int64) << 32) + ids + 1


@compiled
def _interleave(ids: Ints, words: Ints, pieces: Ints, bounds: Ints, pairs: Ints) -> tuple[Ints, Ints]:
    offsets = np.zeros(len(ids) + 1, np.int64)
    offsets[1:] = np.cumsum(np.diff(bounds)[ids] + 2)
    columns = np.empty(offsets[-1], np.int32)
    for place, word in enumerate(ids):
        columns[offsets[place]], columns[offsets[place] + 1] = words[word], pairs[place]
        for piece in range(bounds[word + 1] - bounds[word]):
            columns[offsets[place] + 2 + piece] = pieces[bounds[word] + piece]
    return columns, offsets


@compiled
def _emphasis(place: Any) -> Any:
    """A text tends to name its subject first, so weights fall after its opening words."""
    return LATE_WEIGHT + (1 - LATE_WEIGHT) / (1 + (place / OPENING) ** 2)


@compiled
def _weigh(columns: Ints, by_word: Ints, by_text: Ints, weights: Floats) -> tuple[Floats, Ints, Ints]:
    """The arrays of a sparse matrix of mean emphasis × (1 + log count) × weight, in rows of unit length."""
    values, indices = np.empty(len(columns), np.float32), np.empty(len(columns), np.int32)
    bounds = np.zeros(len(by_text), np.int32)
    counts, sums = np.zeros(len(weights), np.int32), np.zeros(len(weights), np.float32)
    end = 0
    for row in range(len(by_text) - 1):
        start, squares = end, 0.0
        for place in range(by_text[row], by_text[row + 1]):
            emphasis = _emphasis(place - by_text[row])
            for entry in range(by_word[place], by_word[place + 1]):
                column = columns[entry]
                if column <= UNKNOWN_LESSER:
                    squares += (emphasis * weights[column]) ** 2
                    continue
                if counts[column] == 0:
                    indices[end] = column
                    end += 1
                counts[column] += 1
                sums[column] += emphasis * weights[column]
        for entry in range(start, end):
            column = indices[entry]
            count = counts[column]
            values[entry] = sums[column] if count == 1 else sums[column] * (1 + np.log(count)) / count
            counts[column] = sums[column] = 0
            squares += values[entry] ** 2
        values[start:end] /= np.sqrt(squares)
        bounds[row + 1] = end
    return values[:end], indices[:end], bounds


@dataclass(eq=False)
class LinearScorer:
    """A weight for each feature and class. Naive Bayes and the linear models all take this form."""

    features: Features
    weights: Floats
    """[features, C]."""

    def __post_init__(self) -> None:
        self.weights = np.ascontiguousarray(self.weights, np.float32)
        if self.weights.ndim != 2 or len(self.weights) != len(self.features):
            raise ValueError("the weights do not fit the features")

    @property
    def class_count(self) -> int:
        return int(self.weights.shape[1])

    def scores(self, documents: Documents) -> Floats:
        return np.asarray(self.features.matrix(documents) @ self.weights)

    def word_scores(self, documents: Documents) -> Floats:
        return np.asarray(self.features.shares(documents).astype(np.float32) @ self.weights)
