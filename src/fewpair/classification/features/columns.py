"""TF-IDF weights of words, of four-letter pieces of words, and of pairs of words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewpair.classification.features.documents import Documents, WordTable, spellings_of, with_ends
from fewpair.classification.features.key_table import MISSING, KeyTable
from fewpair.classification.features.tf_idf import (
    UNKNOWN_LESSER,
    Columns,
    columns_by_word,
    emphasis,
    rows_times,
    sparse_rows,
)
from fewpair.common.compute import Floats, Ints, compiled
from fewpair.text.tokens.vocabulary import END, RESERVED, UNKNOWN, RaggedIds, Vocabulary

Matrix = Any  # A SciPy sparse array, which has no types.

PIECE_LETTERS = 4
PIECE_HASH = 1_114_117 ** np.arange(PIECE_LETTERS)  # The base exceeds every code point.
EDGE = ord(" ")  # A piece may have this at either end, to mark the edge of its word.
# Tuned constants, measured by `benchmarks.classify accuracy`.
BLOCK_WEIGHTS = {"words": 1.0, "pieces": 0.6, "pairs": 0.6}
"""The blocks of columns, in their order."""
RARITY_POWER = 1.2
MANY_DOCUMENTS = 2000  # From here on, features seen once are most of the model and add nothing to it.


@dataclass(eq=False)
class Features:
    """The columns come in named blocks. Each block has a field of its name, with a key for each column."""

    words: Vocabulary
    pieces: Ints
    pairs: Ints
    """Both are sorted keys, with a 0 that matches nothing."""
    weights: Floats
    """The weight of each column. Rare features weigh more."""

    def __post_init__(self) -> None:
        sizes = [block.stop - block.start for block in self.blocks.values()]
        if self.weights.shape != (sum(sizes),) or len(self.words) < len(RESERVED) or not all(sizes):
            raise ValueError("the features' arrays do not fit together")

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """The columns of each block."""
        bounds = accumulate((len(getattr(self, name)) for name in BLOCK_WEIGHTS), initial=0)
        return dict(zip(BLOCK_WEIGHTS, starmap(slice, pairwise(bounds)), strict=True))

    @classmethod
    def learn(cls, documents: Documents) -> "Features":
        min_count = 2 if len(documents) >= MANY_DOCUMENTS else 1
        words = documents.common_words(min_count)
        pieces = np.union1d([0], _piece_keys(spellings_of(words))[0])
        ids = with_ends(documents.encoded(words)).ids
        is_known = (ids != UNKNOWN) & (np.roll(ids, 1) != UNKNOWN)
        keys, counts = np.unique(_pair_keys(ids)[is_known], return_counts=True)
        pairs = np.concatenate([[0], keys[counts >= min_count]])
        features = cls(words, pieces, pairs, np.empty(len(words) + len(pieces) + len(pairs), np.float32))
        for name, weight in BLOCK_WEIGHTS.items():
            features.weights[features.blocks[name]] = weight
        features.weights[UNKNOWN_LESSER] = BLOCK_WEIGHTS["pieces"]
        frequency = np.bincount(features.matrix(documents).indices, minlength=len(features))
        features.weights *= (1 + np.log((1 + len(documents)) / (1 + frequency))) ** RARITY_POWER
        return features

    def __len__(self) -> int:
        return len(self.weights)

    def matrix(self, documents: Documents) -> Matrix:
        """[N, columns]. Unknown features count towards a row's unit length, so strange texts score low."""
        return csr_array(sparse_rows(self._columns(documents), self.weights), (len(documents), len(self)))

    def product(self, documents: Documents, weights: Floats) -> Floats:
        """`matrix @ weights`, without the time that it takes to write the matrix out."""
        return rows_times(self._columns(documents), self.weights, weights)

    def shares(self, documents: Documents) -> Matrix:
        """[T + N, columns]: `matrix`, with each weight divided among the words that gave rise to it."""
        ended = with_ends(documents.words)
        by_word = RaggedIds(*columns_by_word(self._columns(documents)))
        columns, words = by_word.ids, np.repeat(np.arange(by_word.size), by_word.lengths)
        rows = np.repeat(np.arange(ended.size), ended.lengths)[words]
        _, which = np.unique(rows * len(self) + columns, return_inverse=True)
        stress = emphasis(words - ended.offsets[rows])
        values = self.matrix(documents)[rows, columns] * stress / np.bincount(which, stress)[which]
        # A pair gives half of its weight to its first word, unless it opens the text.
        is_shared = (columns >= self.blocks["pairs"].start) & (words > ended.offsets[rows])
        values[is_shared] /= 2
        entries = np.concatenate([words, words[is_shared] - 1]), np.concatenate([columns, columns[is_shared]])
        return csr_array((np.concatenate([values, values[is_shared]]), entries), (by_word.size, len(self)))

    @cached_property
    def _tables(self) -> tuple[WordTable, KeyTable, KeyTable]:
        return WordTable(self.words), KeyTable(self.pieces), KeyTable(self.pairs)

    def _columns(self, documents: Documents) -> Columns:
        ids, offsets = with_ends(documents.words)
        word_table, piece_table, pair_table = self._tables
        words = word_table.ids(documents)
        keys, bounds = _piece_keys(documents.spellings)
        pieces = _find(keys, piece_table, self.blocks["pieces"])
        pairs = _find(_pair_keys(words[ids]), pair_table, self.blocks["pairs"])
        return Columns(ids, offsets, pairs, words, pieces, bounds)


def _find(keys: Ints, table: KeyTable, block: slice) -> Ints:
    places = table.places(keys)
    return np.where(places == MISSING, UNKNOWN_LESSER, block.start + places)


@compiled
def _piece_keys(spellings: RaggedIds) -> tuple[Ints, Ints]:
    """For each word, hashes of its pieces, which tie together forms, compounds and misspellings."""
    codes, offsets = spellings
    keys, bounds, count = np.empty(len(codes), np.int64), np.zeros(len(offsets), np.int64), 0
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        for first in range(start - 1, end + 2 - PIECE_LETTERS):
            key = 0
            for letter in range(PIECE_LETTERS):
                code = codes[first + letter] if start <= first + letter < end else EDGE
                key += code * PIECE_HASH[letter]
            keys[count] = key
            count += 1
        bounds[word + 1] = count
    return keys[:count], bounds


def _pair_keys(ids: Ints) -> Ints:
    """Each word with the one before it. The end of one text serves as the start of the next."""
    before = np.concatenate([[END], ids])[:-1]
    return (before.astype(np.int64) << 32) + ids + 1
