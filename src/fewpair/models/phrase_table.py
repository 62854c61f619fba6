"""Runs of source tokens with their possible translations, each scored by named features."""

from dataclasses import dataclass

import numpy as np

from fewpair.compute import Floats, Ints
from fewpair.text.vocabulary import Sentences, Vocabulary

_MULTIPLIER = np.int64(-7046029254386353131)
BY_FORM, BY_STEM = 1, 2


@dataclass(eq=False)
class PhraseTable:
    forms: Vocabulary
    stems: Vocabulary
    targets: Vocabulary
    longest: int
    keys: Ints
    """The sorted hashes of source phrases, by their forms and by their stems."""
    first_rows: Ints
    """Key n has the rows from `first_rows[n]` to `first_rows[n + 1]`."""
    feature_names: list[str]
    features: Floats
    target_ids: Ints
    target_offsets: Ints
    orientations: Floats
    """[form or stem, entering or leaving, in order or forwards or backwards]: log-probabilities of jumps.
    The forms come first."""

    @property
    def translations(self) -> Sentences:
        """One for each row."""
        return Sentences(self.target_ids, self.target_offsets)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """The first row of each key, and how many it has."""
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return self.first_rows[at], np.where(
            self.keys[at] == keys, self.first_rows[at + 1] - self.first_rows[at], 0
        )


def phrase_keys(ids: Ints, longest: int, seed: int) -> Ints:
    """[length, start]: a 64-bit hash of each run of `ids`, the empty one included."""
    padded = np.concatenate([ids, np.zeros(longest + 1, ids.dtype)]).astype(np.int64)
    keys = np.full((longest + 1, len(ids) + 1), seed << 40, np.int64)
    for length in range(longest):
        mixed = (keys[length] + padded[length : length + len(ids) + 1] + 1) * _MULTIPLIER
        keys[length + 1] = mixed ^ (mixed >> 29 & (1 << 35) - 1)
    return keys
