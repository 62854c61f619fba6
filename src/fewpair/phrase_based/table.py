"""Runs of source tokens with their possible translations, each scored by named features."""

from dataclasses import dataclass, field
from functools import cached_property
from math import exp

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

BY_FORM, BY_STEM = range(1, 3)
USUAL_LONGEST, LONGEST_PHRASE = 4, 30  # Tokens of a source phrase: by default, and at most.
ALL_LINKS = (1 << LONGEST_PHRASE) - 1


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
    links: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    """For each of `target_ids`, a bit for each token of the source phrase that it is linked to. A table
    without them aligns whole phrases."""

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
            and len(self.links) in (0, len(self.target_ids))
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

    def column(self, name: str) -> Floats:
        return self.features[:, self.feature_names.index(name)]

    def row(self, row: int) -> tuple[list[str], list[int]]:
        """Its target forms, and their links."""
        first, past = self.target_offsets[row : row + 2].tolist()
        forms = [self.targets.tokens[word] for word in self.target_ids[first:past].tolist()]
        return forms, self.links[first:past].tolist() if len(self.links) else [ALL_LINKS] * len(forms)

    def words_for(self, stem: int) -> dict[str, float]:
        """How likely each target form is to be in a stem's translation. "" stands for dropping it."""
        first, count = self.find(phrase_keys(np.array([stem]), 1, BY_STEM)[1, :1])
        words: dict[str, float] = {}
        for row in range(first[0], first[0] + count[0]) if "direct" in self.feature_names else ():
            forms, links = self.row(row)
            for form in [form for form, bits in zip(forms, links, strict=True) if bits] or [""]:
                words[form] = words.get(form, 0.0) + exp(self.column("direct")[row])
        return words

    @cached_property
    def sorted_words(self) -> list[str]:
        """The source forms that are words, in alphabetical order without case."""
        words = [form for form in self.forms.tokens if form[0].isalpha()]
        words = [word for word in words if word.isalpha() or not any(map(str.isdigit, word))]
        return sorted(sorted(words), key=str.lower)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """The first row of each key, and how many it has."""
        distinct, which = np.unique(keys, return_inverse=True)  # In order, they are found far sooner.
        at = np.minimum(np.searchsorted(self.keys, distinct), len(self.keys) - 1)[which.reshape(keys.shape)]
        first = self.first_rows[at]
        return first, np.where(self.keys[at] == keys, self.first_rows[at + 1] - first, 0)


def phrase_keys(ids: Ints, longest: int, seed: int) -> Ints:
    """[length, start]: a 64-bit hash of each run of `ids`, the empty one included."""
    padded = np.concatenate([ids, np.zeros(longest + 1, ids.dtype)]).astype(np.int64)
    keys = np.full((longest + 1, len(ids) + 1), seed << 40, np.int64)
    for length in range(longest):
        mixed = (keys[length] + padded[length : length + len(ids) + 1] + 1) * GOLDEN
        keys[length + 1] = mixed ^ (mixed >> 29 & (1 << 35) - 1)
    return keys


def _are_offsets(offsets: Ints, size: int) -> bool:
    is_rising = offsets.dtype == np.int64 and (np.diff(offsets) >= 0).all()
    return bool(is_rising and offsets[0] == 0 and offsets[-1] == size)
