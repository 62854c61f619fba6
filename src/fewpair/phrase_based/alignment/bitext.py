"""Pairs as token ids, and the links between their tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import RESERVED, RaggedIds, Vocabulary

LONGEST_PAIR = 1000  # Tokens. The grid of a pair grows with the square.


class Links(NamedTuple):
    """Positions in `Bitext.source.ids` and `Bitext.target.ids`, sorted by the first."""

    source: Ints
    target: Ints
    probability: Floats


@dataclass(frozen=True)
class Bitext:
    source: RaggedIds
    target: RaggedIds
    forms: Vocabulary
    stems: Vocabulary
    stem_of: Ints
    """For each form."""
    targets: Vocabulary
    listed: int = 0
    """How many of the pairs, at the end, are entries of a word list."""
    of_words: bool = False
    """Both sides are cut into whole words, so that a token without a link is a fault."""
    of_letters: bool = False
    """The source is cut into letters, which mean nothing by themselves."""

    @classmethod
    def of(
        cls,
        pairs: Sequence[Pair],
        analyser: Analyser,
        tokeniser: Tokeniser,
        dictionary: Dictionary,
        lexicon: Sequence[Pair] = (),
    ) -> "Bitext":
        """The vocabularies have room for the dictionary's words."""
        usable, entries = (_usable(each, analyser, tokeniser) for each in (pairs, lexicon))
        if not usable:
            raise InputError(f"Every pair is longer than {LONGEST_PAIR:,} tokens. Split them into sentences.")
        if len(usable) < len(pairs):
            _warn_once(len(pairs) - len(usable))
        sources, targets = zip(*usable, *entries, strict=True)
        forms = Vocabulary.of([*sources, dictionary.sources])
        words = Vocabulary.of([*targets, dictionary.targets])
        of_words = analyser.tokeniser.unit == tokeniser.unit == "word" and not analyser.reads_letters
        encoded = forms.encode(sources), words.encode(targets)
        stems = _stems(forms, analyser.stem)
        return cls(*encoded, forms, *stems, words, len(entries), of_words, analyser.reads_letters)

    def stemmed(self, stem: Callable[[str], str]) -> "Bitext":
        """The same pairs with other stems."""
        stems, stem_of = _stems(self.forms, stem)
        return replace(self, stems=stems, stem_of=stem_of)

    @property
    def first_listed(self) -> int:
        """The source position at which the word list starts."""
        return int(self.source.offsets[self.source.size - self.listed])


def _stems(forms: Vocabulary, stem: Callable[[str], str]) -> tuple[Vocabulary, Ints]:
    stems, encoded = Vocabulary.learn([RESERVED + list(map(stem, forms.tokens[len(RESERVED) :]))])
    return stems, encoded.ids


def _usable(
    pairs: Sequence[Pair], analyser: Analyser, tokeniser: Tokeniser
) -> list[tuple[list[str], list[str]]]:
    cut = ((analyser.forms(source), tokeniser.forms(target)) for source, target in pairs)
    return [both for both in cut if all(0 < len(side) <= LONGEST_PAIR for side in both)]


@lru_cache(1)
def _warn_once(count: int) -> None:
    log.warning(
        f"{count:,} pairs are longer than {LONGEST_PAIR:,} tokens, and are looked up but not aligned."
    )
