"""Guesses at an unseen word only where such guesses were right in the pairs. Else it is copied."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from fewpair.common.compute import CACHED_WORDS
from fewpair.common.types import Query
from fewpair.phrase_based.names.transliteration import spaced_letters
from fewpair.scoring.system import System
from fewpair.text.spelling import is_name
from fewpair.text.words import LONGEST_WORD

# These were set with Vidunda and Cajonos Zapotec as targets, and on the dev files of the real sets.
NEIGHBOURS, MIN_SHARED, MIN_RELIABILITY = 3, 3, 0.4
MIN_BY_SHAPE = 0.7  # Endings that the pairs never show are mostly those of another word.
SPELLINGS, MIN_EXPECTED = 6, 0.5


class Change(NamedTuple):
    """From a word to one that opens like it."""

    endings: str
    shape: str
    """How much they share, and how much they do not."""
    prior: float

    @classmethod
    def of(cls, word: str, other: str) -> "Change":
        shared = Prefix.similarity(word, other)
        rest = len(word) + len(other) - 2 * shared
        endings = "|".join(sorted([word[shared:], other[shared:]]))
        return cls(
            endings,
            f"{min(shared, 7)} {min(rest, 6) // 2}",
            1.0 if not rest else 0.7 if shared >= 2 * rest else 0.1,
        )


class Respelling(NamedTuple):
    shares: dict[str, float]
    """The probability of each spelling, the likeliest first."""
    evidence: list[float]


@dataclass(eq=False)
class Guesser:
    reliability: dict[str, float] = field(default_factory=dict)
    """How alike two words' translations are, where 1 is as the closest words', by `endings` or `shape`."""
    letters: System | None = None
    """Translates a word letter by letter. Its phrases are morphemes, and the sound changes of relatives."""
    slopes: list[float] = field(default_factory=list)
    """From the evidence for a spelling to its expected similarity to the right word."""
    capitalises_nouns: bool = False
    _remembered: dict[str, tuple[dict[str, float], float]] = field(default_factory=dict, init=False)

    def relative(self, form: str, known: Sequence[str]) -> str | None:
        """The known word that an unseen one is most reliably a form of. `known` is sorted without case."""
        may_be_name = is_name(form) and not self.capitalises_nouns
        shared = {other: Prefix.similarity(form.lower(), other.lower()) for other in neighbours(form, known)}

        def reliability(other: str) -> float:
            endings, shape, prior = Change.of(form.lower(), other.lower())
            # Only a usual ending leads to a farther word, or from one name to another.
            is_far = shared[other] < max(shared.values()) or (may_be_name and endings != "|")
            by_shape = 0 if is_far else self.reliability.get(shape, prior)
            return self.reliability.get(endings, by_shape * (by_shape >= MIN_BY_SHAPE))

        best = max(shared, key=reliability, default=None)
        return best if best and reliability(best) >= MIN_RELIABILITY else None

    def likely_spellings(self, words: Iterable[str]) -> dict[str, tuple[dict[str, float], float]]:
        """Those that are probably near the right word, with how near."""
        words, known = list(words), self._remembered
        if len(known) > CACHED_WORDS:
            known = self._remembered = {}
        for word, (shares, evidence) in self.respelled(w for w in words if w not in known).items():
            known[word] = shares, min(float(np.dot(self.slopes, evidence)), 1)
        return {word: known[word] for word in words if word in known and known[word][1] >= MIN_EXPECTED}

    def respelled(self, words: Iterable[str]) -> dict[str, Respelling]:
        if not self.letters:
            return {}
        distinct, found = [word for word in dict.fromkeys(words) if len(word) <= LONGEST_WORD], {}
        pools = self.letters.search([Query(spaced_letters(word)) for word in distinct], SPELLINGS)
        for word, pool in zip(distinct, pools, strict=True):
            if pool := [each for each in pool if each.text and not each.scores["copied"]]:
                texts = [each.text.replace(" ", "") for each in pool]
                totals = np.array(list(map(self.letters.total, pool)))
                shares = np.exp(totals - totals[0]) / np.exp(totals - totals[0]).sum()
                agreement = cdist(texts[:1], texts, scorer=Indel.normalized_similarity)[0] @ shares
                evidence = [1, totals[0] / (len(word) + 1), agreement, np.log(len(word))]
                found[word] = Respelling(dict(zip(texts, shares.tolist(), strict=True)), evidence)
        return found


def neighbours(word: str, known: Sequence[str]) -> Iterator[str]:
    """The known words that share the longest openings with this one."""
    at, opening = bisect_left(known, word.lower(), key=str.lower), word.lower()[:MIN_SHARED]
    near = known[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]
    return (each for each in near if each != word and each.lower()[:MIN_SHARED] == opening)
