"""TF-IDF weights of words, of their first letters, and of pairs of neighbouring words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewpair.compute import Floats, Ints, compiled
from fewpair.models.classifiers.documents import Documents, look_up, with_ends
from fewpair.text.vocabulary import END, UNKNOWN, Sentences, Vocabulary

Matrix = Any  # A SciPy sparse array, which has no types.

STEM_LETTERS = 4
KIND_WEIGHTS = np.array([1.0, 0.8, 0.6])  # Word, stem, pair.
MANY_DOCUMENTS = 2000  # From here on, features seen once are most of the model and add nothing to it.
OPENING, LATE_WEIGHT = 20, 0.3


@dataclass(eq=False)
class Features:
    """Columns hold the words, then the stems, then the pairs. Column 0 stands for all that is unknown."""

    words: Vocabulary
    stems: Vocabulary
    pairs: Ints
    """Sorted keys, after a 0 that matches no pair."""
    rarity: Floats
    """Each column's inverse document frequency."""

    def __post_init__(self) -> None:
        if len(self.rarity) != len(self.words) + len(self.stems) + len(self.pairs) or not len(self.pairs):
            raise ValueError("the features' arrays do not fit together")

    @classmethod
    def learn(cls, documents: Documents) -> "Features":
        least = 2 if len(documents) >= MANY_DOCUMENTS else 1
        words = documents.common_words(least)
        stems = Vocabulary.of([_stems(words)])
        ids = with_ends(documents.encoded(words)).ids
        is_known = (ids != UNKNOWN) & (np.roll(ids, 1) != UNKNOWN)
        keys, counts = np.unique(_pair_keys(ids)[is_known], return_counts=True)
        pairs = np.concatenate([[0], keys[counts >= least]])
        features = cls(words, stems, pairs, np.ones(len(words) + len(stems) + len(pairs), np.float32))
        frequency = np.bincount(features.matrix(documents).indices, minlength=len(features))
        features.rarity = (1 + np.log((1 + len(documents)) / (1 + frequency))).astype(np.float32)
        return features

    def __len__(self) -> int:
        return len(self.rarity)

    def matrix(self, documents: Documents) -> Matrix:
        """[N, columns]. Unknown features count towards a row's unit length, so strange texts score low."""
        return self._weigh(*self._columns(documents))

    def shares(self, documents: Documents) -> Matrix:
        """[T + N, columns]: `matrix`, with each weight divided among the words that gave rise to it."""
        columns, offsets = self._columns(documents)
        places = np.repeat(np.arange(len(columns)), 3)
        rows, flat = np.repeat(np.arange(len(documents)), 3 * np.diff(offsets)), columns.ravel()
        _, which = np.unique(rows * len(self) + flat, return_inverse=True)
        emphasis = _emphasis(places - offsets[rows])
        values = self._weigh(columns, offsets)[rows, flat] * emphasis / np.bincount(which, emphasis)[which]
        # A pair gives half of its weight to its first word, unless it opens the text.
        is_shared = (np.arange(len(flat)) % 3 == 2) & (places > offsets[rows])
        values[is_shared] /= 2
        entries = np.concatenate([places, places[is_shared] - 1]), np.concatenate([flat, flat[is_shared]])
        return csr_array((np.concatenate([values, values[is_shared]]), entries), (len(columns), len(self)))

    def _columns(self, documents: Documents) -> Sentences:
        """For each word and each end, the columns of its word, its stem, and the pair that it closes."""
        ids, offsets = with_ends(documents.words)
        words = look_up(documents.vocabulary.tokens, self.words)[ids]
        stems = look_up(_stems(documents.vocabulary), self.stems)[ids]
        keys = _pair_keys(words)
        pairs = np.minimum(np.searchsorted(self.pairs, keys), len(self.pairs) - 1)
        columns = [
            words,
            np.where(stems != UNKNOWN, len(self.words) + stems, UNKNOWN),
            np.where(self.pairs[pairs] == keys, len(self.words) + len(self.stems) + pairs, UNKNOWN),
        ]
        return Sentences(np.stack(columns, axis=1, dtype=np.int32), offsets)

    def _weigh(self, columns: Ints, offsets: Ints) -> Matrix:
        return csr_array(_weigh(columns, offsets, self.rarity, KIND_WEIGHTS), (len(offsets) - 1, len(self)))


def _stems(words: Vocabulary) -> list[str]:
    return [word[:STEM_LETTERS] for word in words.tokens]


def _pair_keys(ids: Ints) -> Ints:
    """Each word with the one before it. The end of one text serves as the start of the next."""
    before = np.concatenate([[END], ids])[:-1]
    return (before.astype(np.int64) << 32) + ids + 1


@compiled
def _emphasis(place: Any) -> Any:
    """A text tends to name its subject first, so weights fall after its opening words."""
    return LATE_WEIGHT + (1 - LATE_WEIGHT) / (1 + (place / OPENING) ** 2)


@compiled
def _weigh(columns: Ints, offsets: Ints, rarity: Floats, kinds: Floats) -> tuple[Floats, Ints, Ints]:
    """The arrays of a sparse matrix of mean emphasis × (1 + log count) × rarity, in rows of unit length."""
    values, indices = np.empty(columns.size, np.float32), np.empty(columns.size, np.int32)
    bounds = np.zeros(len(offsets), np.int32)
    counts, sums = np.zeros(len(rarity), np.int32), np.zeros(len(rarity), np.float32)
    end = 0
    for row in range(len(offsets) - 1):
        start, squares = end, 0.0
        for place in range(offsets[row], offsets[row + 1]):
            emphasis = _emphasis(place - offsets[row])
            for kind in range(len(kinds)):
                column = columns[place, kind]
                value = emphasis * kinds[kind] * rarity[column]
                if column == UNKNOWN:
                    squares += value**2
                    continue
                if counts[column] == 0:
                    indices[end] = column
                    end += 1
                counts[column] += 1
                sums[column] += value
        for entry in range(start, end):
            column = indices[entry]
            count = counts[column]
            values[entry] = sums[column] if count == 1 else sums[column] * (1 + np.log(count)) / count
            counts[column] = sums[column] = 0
            squares += values[entry] ** 2
        values[start:end] /= np.sqrt(squares)
        bounds[row + 1] = end
    return values[:end], indices[:end], bounds
