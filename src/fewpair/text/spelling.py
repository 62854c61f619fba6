"""Spelling without case, accents or glue marks, for comparing words of two languages."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex
from anyascii import anyascii
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist, cpdist

from fewpair.common.compute import CACHED_WORDS, Floats
from fewpair.text.tokens.tokeniser import GLUE

AFFIX, STEM = 4, 5  # Letters that two words must share to pass for relatives, and for forms of one word.
FAINTLY_SIMILAR, SIMILAR, VERY_SIMILAR = 0.5, 0.6, 0.7  # Of two spellings, on a scale from 0 to 1.

_SOUNDS = str.maketrans("cqgxzdvwfp", "kkksstbbbb", "aeiouyjh0123456789")
_REPEATS = re.compile(r"(.)\1+")
_MARKED = regex.compile(r"\p{Lu}(?<=[\p{L}\p{M}\d][,;]?[ -]\(?.)[\p{L}\p{M}\d]+")


def plain_spelling(form: str) -> str:
    word = form.strip(GLUE).casefold()
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFKD", word) if not "\u0300" <= char <= "\u036f")


def prefix_of(form: str, length: int = AFFIX) -> str:
    """A crude stem, which needs no knowledge of the language."""
    return plain_spelling(form)[:length]


@lru_cache(CACHED_WORDS)
def romanised(form: str) -> str:
    """A rough spelling in lower-case Latin letters, for comparing names across scripts."""
    return "".join(filter(str.isalnum, anyascii(form.strip(GLUE)).lower()))


@lru_cache(CACHED_WORDS)
def consonants(form: str) -> str:
    """What is left of a name in most languages: its consonants, with like sounds merged as in Soundex."""
    return _REPEATS.sub(r"\1", romanised(form).replace("ph", "f").translate(_SOUNDS))


def name_similarity(words: Sequence[str], others: Sequence[str], crossed: bool = False) -> Floats:
    """How alike each two words sound, from 0 to 1, in any two scripts. `crossed` gives [words, others]."""
    compare: Any = cdist if crossed else cpdist
    by_letters, by_consonants = (
        compare(list(map(spell, words)), list(map(spell, others)), scorer=Indel.normalized_similarity)
        for spell in (romanised, consonants)
    )
    return (by_letters + np.where(by_letters > 0, by_consonants, 0)) / 2  # type: ignore[no-any-return]


def is_name(form: str) -> bool:
    """Whether a word in its usual case may be a name. Truecasing has taken off a sentence's capital."""
    word = form.strip(GLUE)
    return len(word) > 2 and word[0].isupper()


def capitalises_nouns(capitalised: float, words: float) -> bool:
    """Whether so many words have a capital that it says little about names. In German, three in ten do."""
    return bool(capitalised > 0.22 * words)


def marked_names(text: str) -> dict[int, str]:
    """The words that are capitalised inside a sentence, by where they start."""
    return {found.start(): found[0] for found in _MARKED.finditer(text)}


def is_punctuation(form: str) -> bool:
    return not any(map(str.isalnum, form))
