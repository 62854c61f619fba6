"""Runs of source tokens with their possible translations, each scored by named features."""

from dataclasses import dataclass

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints
from fewpair.text.vocabulary import RaggedIds, Vocabulary

BY_FORM, BY_STEM = 1, 2
LONGEST_PHRASE = 30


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

    def __post_init__(self) -> None:
        # Compiled code does not check bounds, so a loaded table must not be able to point outside itself.
        rows = len(self.features)
        if not (
            0 < self.longest <= LONGEST_PHRASE
            and len(self.first_rows) == len(self.keys) + 1 > 1
            and _are_offsets(self.first_rows, rows)
            and len(self.target_offsets) == rows + 1
            and _are_offsets(self.target_offsets, len(self.target_ids))
            and ((self.target_ids >= 0) & (self.target_ids < len(self.targets))).all()
            and self.features.shape == (rows, len(self.feature_names))
            and self.orientations.shape == (len(self.forms) + len(self.stems), 2, 3)
            and np.isfinite(self.features).all()
            and np.isfinite(self.orientations).all()
        ):
            raise ValueError("the phrase table's arrays do not fit together")

    @property
    def translations(self) -> RaggedIds:
        """One for each row."""
        return RaggedIds(self.target_ids, self.target_offsets)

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
        mixed = (keys[length] + padded[length : length + len(ids) + 1] + 1) * GOLDEN
        keys[length + 1] = mixed ^ (mixed >> 29 & (1 << 35) - 1)
    return keys


def _are_offsets(offsets: Ints, size: int) -> bool:
    return bool(
        offsets.dtype == np.int64
        and offsets[0] == 0
        and offsets[-1] == size
        and (np.diff(offsets) >= 0).all()
    )
