"""Transliteration: the phrase-based engine on letters, trained on the names that the pairs hold.

Its language model is of the names in the target text. Of its likely spellings, and the words of that text
that sound the same, it takes the one with the least expected edit distance. In doubt, the name is copied.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cdist

from fewpair.common.compute import CACHED_WORDS, Floats
from fewpair.common.types import Query
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System
from fewpair.text.spelling import SIMILAR, consonants, name_similarity
from fewpair.text.words import LONGEST_WORD

# These were set on the new names in the dev files of bible-en-wal and bible-en-hi.
CANDIDATES = 12
MIN_SOUND_ALIKE, MIN_CONSONANTS_ALIKE = 0.55, 0.8  # For a word of the target text.
ATTESTED_BONUS, FREQUENCY_BONUS = 0.1, 0.02
MIN_CONFIDENCE_IF_ATTESTED = 0.75


@dataclass(eq=False)
class Transliterator:
    system: System
    attested: dict[str, int]
    """The words of the target text that may be new names, with their counts."""
    capitalises: bool
    min_confidence: float
    _remembered: dict[str, str] = field(default_factory=dict, init=False)

    def spell(self, names: Sequence[str]) -> list[str]:
        spelled = {name: self._remembered[name] for name in names if name in self._remembered}
        new = [name for name in names if name not in spelled and len(name) <= LONGEST_WORD]
        pools = self.system.search([Query(spaced_letters(name)) for name in new], CANDIDATES)
        for name, pool in zip(new, pools, strict=True):
            spelled[name] = self._choose(name, [each for each in pool if not each.scores["copied"]])
        if len(self._remembered) < CACHED_WORDS:
            self._remembered |= spelled
        return [spelled.get(name, name) for name in names]

    def _choose(self, name: str, pool: Sequence[Candidate]) -> str:
        totals = {each.text.replace(" ", ""): self.system.total(each) for each in pool}
        if not (totals := {text: total for text, total in totals.items() if _is_word(text)}):
            return name
        spellings, scores = list(totals), np.array(list(totals.values()))
        attested = self._attested_like(name, spellings[:3])
        choices = attested + [text.capitalize() if self.capitalises else text for text in spellings]
        confidence = np.average(
            _similarity(spellings, choices), axis=0, weights=np.exp(scores - scores.max())
        )
        bonus = [ATTESTED_BONUS + FREQUENCY_BONUS * np.log(self.attested[word]) for word in attested]
        best = int(np.argmax(confidence + np.pad(bonus, (0, len(spellings)))))
        needed = MIN_CONFIDENCE_IF_ATTESTED if best < len(attested) else self.min_confidence
        return choices[best] if confidence[best] >= min(needed, self.min_confidence) else name

    def _attested_like(self, name: str, spellings: Sequence[str]) -> list[str]:
        """Near misses. Other names are near too, so the consonants must be the same."""
        words, lower_cased = self._attested_words
        near = cdist(spellings, lower_cased, scorer=Indel.normalized_similarity, score_cutoff=SIMILAR)
        found = [words[at] for at in np.flatnonzero(near.any(axis=0))]
        wanted = list(map(consonants, [name, *spellings]))
        initials = {each[:1] for each in wanted[:2]}
        return [
            word
            for word, sound in zip(found, name_similarity([name] * len(found), found), strict=True)
            if sound >= MIN_SOUND_ALIKE
            and consonants(word)[:1] in initials
            and max(Indel.normalized_similarity(consonants(word), each) for each in wanted)
            >= MIN_CONSONANTS_ALIKE
        ]

    @cached_property
    def _attested_words(self) -> tuple[list[str], list[str]]:
        return list(self.attested), [word.lower() for word in self.attested]


def _similarity(spellings: Sequence[str], choices: Sequence[str]) -> Floats:
    """Jaro-Winkler forgives another ending, which an inflected name has."""
    scorers = Indel.normalized_similarity, JaroWinkler.normalized_similarity
    return np.mean([cdist(spellings, choices, scorer=each, processor=str.lower) for each in scorers], axis=0)  # type: ignore[no-any-return]


def spaced_letters(word: str) -> str:
    return " ".join(word.lower())


def _is_word(text: str) -> bool:
    """A vowel sign follows a letter, and never opens a word or follows another."""
    is_sign = ["VOWEL SIGN" in unicodedata.name(char, "") for char in text]
    opens_well = bool(text) and not unicodedata.category(text[0]).startswith("M")
    return opens_well and not any(map(all, pairwise(is_sign)))
