"""Searches the pairs: for similar sentences, as a translation memory does, and for the uses of a word."""

from collections.abc import Mapping
from typing import NamedTuple

import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from fewpair.common.types import Pair

MIN_SIMILARITY = 0.5
SHOWN = 3


class Match(NamedTuple):
    source: str
    target: str
    similarity: float
    """From 0 to 1: the share of characters that need no edit."""


def similar_pairs(pairs: Mapping[str, str], source: str) -> list[Match]:
    """The pairs whose sources are most like `source`, the closest first."""
    scorer = Levenshtein.normalized_similarity
    found = process.extract(source, list(pairs), scorer=scorer, processor=str.casefold, limit=SHOWN)
    return [Match(text, pairs[text], score) for text, score, _ in found if score >= MIN_SIMILARITY]


def uses_of(pairs: Mapping[str, str], word: str) -> list[Pair]:
    """Short pairs that hold the word. Parts of longer words come last, for scripts without spaces."""
    word = word.strip().casefold()
    whole = regex.compile(rf"(?<!\w){regex.escape(word)}(?!\w)")
    sources = [source for source in pairs if word and word in source.casefold()]
    sources.sort(key=lambda source: (not whole.search(source.casefold()), len(source)))
    return [Pair(source, pairs[source]) for source in sources[:SHOWN]]
