"""Pairs as token ids, and the grid of possible links between their tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fewpair.common.compute import Ints, ranges
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.analyser import Analyser
from fewpair.text.tokeniser import Tokeniser
from fewpair.text.vocabulary import RESERVED, RaggedIds, Vocabulary

LONGEST_PAIR = 1000  # Tokens. The grid of a pair grows with the square.


@dataclass(frozen=True)
class Bitext:
    source: RaggedIds
    target: RaggedIds
    forms: Vocabulary
    stems: Vocabulary
    stem_of: Ints
    """For each form."""
    targets: Vocabulary

    @classmethod
    def of(
        cls, pairs: Sequence[Pair], analyser: Analyser, tokeniser: Tokeniser, dictionary: Dictionary
    ) -> "Bitext":
        """The vocabularies have room for the dictionary's words."""
        cut = [(analyser.forms(source), tokeniser.forms(target)) for source, target in pairs]
        usable = [both for both in cut if all(0 < len(side) <= LONGEST_PAIR for side in both)]
        if not usable:
            raise InputError(f"Every pair is longer than {LONGEST_PAIR:,} tokens. Split them into sentences.")
        if len(usable) < len(cut):
            _warn_once(len(cut) - len(usable))
        sources, targets = [source for source, _ in usable], [target for _, target in usable]
        forms = Vocabulary.of([*sources, dictionary.sources])
        words = Vocabulary.of([*targets, dictionary.targets])
        stemmed = [
            forms.tokens[: len(RESERVED)] + [analyser.stem(form) for form in forms.tokens[len(RESERVED) :]]
        ]
        stems = Vocabulary.of(stemmed)
        return cls(
            forms.encode(sources), words.encode(targets), forms, stems, stems.encode(stemmed).ids, words
        )

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """The source and the target position of each cell, pair after pair, in rows of one source token."""
        widths = np.repeat(self.target.lengths, self.source.lengths)
        rows = np.repeat(np.arange(len(widths)), widths)
        return rows, ranges(np.repeat(self.target.offsets[:-1], self.source.lengths), widths)


@lru_cache(1)
def _warn_once(count: int) -> None:
    log.warning(
        f"{count:,} pairs are longer than {LONGEST_PAIR:,} tokens, and are looked up but not aligned."
    )
