"""Pairs that a finished model learns one at a time, without being rebuilt (Denkowski et al. 2014).

Their phrases become options beside the table's, and their words a cache beside the language model. Where a
pair clearly gives a known word another translation, the table's options for that word are set aside.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from math import log
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.alignment import Links
from fewpair.phrase_based.bitext import LONGEST_PAIR
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.decoder.spans import Literal, TranslationOptions
from fewpair.phrase_based.estimation import NGRAMS_A_WORD, letter_ngrams
from fewpair.phrase_based.extraction import extract_spans
from fewpair.phrase_based.online_alignment import PairAlignment, align_pair, opening_of
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.analyser import Analyser
from fewpair.text.spelling import is_punctuation
from fewpair.text.tokeniser import GLUE, MASK
from fewpair.text.vocabulary import UNKNOWN, Vocabulary

WEIGHTS = {"corrections": 1.0, "word_bias": 1.0}
# These were set by correcting the dev files of bible-en-wal and news-de-en, line by line.
LONGEST_PHRASE, MAX_OCCURRENCES = 4, 12
MIN_PROBABILITY, MIN_LINK_PROBABILITY, UNLINKED_COST = 0.3, 0.2, 3.0
TABLE_COUNT, COST_OF_A_PHRASE = 1.5, 1.0
MIN_TO_OVERRULE, MAX_SHARE_UNEXPECTED, FEW_UNEXPECTED = 0.45, 0.3, 3
DECAY = 0.8  # Of an occurrence's count, with each later one of its source phrase.
COMMON = 0.003  # A word of this frequency is taken for a function word.
CACHE_WEIGHT, CACHE_SHARE, CACHE_PRIOR = 0.7, 0.3, 300


class Occurrence(NamedTuple):
    forms: tuple[str, ...]
    links: tuple[int, ...]
    lexical: float
    """The log-probability of its links."""


class Parts(NamedTuple):
    """Those of the model that is corrected."""

    analyser: Analyser
    table: PhraseTable
    language_model: LanguageModel


@dataclass
class _Index:
    phrases: dict[tuple[str, ...], tuple[Occurrence, ...]] = field(default_factory=dict)
    """By their stems. The newest is first."""
    rulings: dict[str, str] = field(default_factory=dict)
    """The word that a stem must now become."""
    words: Counter[str] = field(default_factory=Counter)

    def add(
        self,
        stems: Sequence[str],
        forms: Sequence[str],
        links: Sequence[Sequence[Any]],
        rulings: dict[str, str],
    ) -> None:
        self.words.update(forms)
        self.rulings |= rulings
        for (start, end), occurrence in _occurrences(stems, forms, links):
            key = tuple(stems[start:end])
            self.phrases[key] = (occurrence, *self.phrases.get(key, ())[: MAX_OCCURRENCES - 1])


@dataclass(eq=False)
class Corrections:
    pairs: list[list[Any]] = field(default_factory=list)
    """The arguments of `_Index.add` for each, oldest first."""

    def __contains__(self, stem: object) -> bool:
        return (stem,) in self._index.phrases

    def with_pair(self, sources: Sources, forms: Sequence[str], parts: Parts) -> "Corrections":
        if not (0 < len(sources.tokens) <= LONGEST_PAIR and 0 < len(forms) <= LONGEST_PAIR):
            return self
        stems = [parts.analyser.stem(token.form) for token in sources.tokens]
        alignment = self.align(sources, forms, parts)
        links = [
            [
                int(ours),
                int(theirs),
                round(float(max(alignment.known[ours, theirs], MIN_LINK_PROBABILITY)), 3),
            ]
            for ours, theirs in np.argwhere(alignment.probabilities > MIN_PROBABILITY)
        ]
        pair = [stems, list(forms), links, self._rulings(sources, stems, forms, alignment, parts)]
        changed, old = Corrections([*self.pairs, pair]), self._index
        changed._index = _Index(dict(old.phrases), dict(old.rulings), old.words.copy())
        changed._index.add(*pair)  # type: ignore[arg-type]
        return changed

    def align(
        self, sources: Sources, forms: Sequence[str], parts: Parts, is_prefix: bool = False
    ) -> PairAlignment:
        source = [token.form for token in sources.tokens]
        translations = []
        for form, stem in zip(source, sources.stems.tolist(), strict=True):
            known = parts.table.words_for(stem)
            for occurrence, share, _ in self._shares((parts.analyser.stem(form),), bool(known)):
                known |= {word: max(known.get(word, 0.0), share) for word in occurrence.forms}
            translations.append(known)
        return align_pair(source, translations, forms, parts.language_model.frequencies(forms), is_prefix)

    def applied_to(self, found: TranslationOptions, sources: Sources, parts: Parts) -> TranslationOptions:
        stems = [parts.analyser.stem(token.form) for token in sources.tokens]
        is_free = [int(word) not in sources.fixed for word in sources.word_of]
        rulings = {
            at: opening_of(word)
            for at, stem in enumerate(stems)
            if is_free[at] and (word := self._index.rulings.get(stem))
        }

        def obeys(start: int, end: int, forms: Sequence[str]) -> bool:
            return all(rulings[at] in map(opening_of, forms) for at in range(start, end) if at in rulings)

        kept, ruled = np.ones(len(found.rows), bool), np.array(sorted(rulings), int)
        for option in np.flatnonzero(
            np.searchsorted(ruled, found.starts) < np.searchsorted(ruled, found.ends)
        ):
            kept[option] = obeys(
                found.starts[option], found.ends[option], parts.table.row(found.rows[option])[0]
            )
        taught = self._literals(sources, stems, is_free, parts.language_model)
        words = {each.start for each in taught if each.end == each.start + 1}  # These are no longer copied.
        literals = [each for each in found.literals if each.start not in words] + taught
        literals = [each for each in literals if obeys(each.start, each.end, each.forms)]
        # A ruling that came without a phrase of its own must still leave its word an option.
        for at in rulings.keys() - {each.start for each in literals if each.end == each.start + 1}:
            forms = (self._index.rulings[stems[at]],)
            literals.append(Literal(at, at + 1, forms, (1,), forms, {}))
        return TranslationOptions(found.starts[kept], found.ends[kept], found.rows[kept], literals)

    def cache_scores(self, words: Vocabulary, model: LanguageModel) -> Floats:
        """For each of `words`, what the cache adds to its log-probability."""
        scores, cached = np.zeros(len(words)), list(self._index.words)
        scores[words.encode([cached]).ids] = self._boosts(cached, model)
        scores[UNKNOWN] = 0
        return scores

    def _boosts(self, forms: Sequence[str], model: LanguageModel) -> Floats:
        counts = np.array([self._index.words[form] for form in forms])
        cache = counts / (self._size + CACHE_PRIOR)
        return CACHE_WEIGHT * np.log1p(CACHE_SHARE * cache / model.frequencies(forms))  # type: ignore[no-any-return]

    def _literals(
        self, sources: Sources, stems: Sequence[str], is_free: Sequence[bool], model: LanguageModel
    ) -> list[Literal]:
        literals, limits = [], np.repeat(sources.forms.offsets[1:], sources.forms.lengths).tolist()
        for start, limit in enumerate(limits):
            for end in range(start + 1, min(start + LONGEST_PHRASE, limit) + 1):
                if not is_free[end - 1]:
                    break
                is_known = end == start + 1 and sources.stems[start] != UNKNOWN
                for each, share, count in self._shares(tuple(stems[start:end]), is_known):
                    features = {
                        "direct": log(share),
                        "channel": log(share),
                        "word_direct": each.lexical,
                        "stem_direct": each.lexical,
                        "word_channel": each.lexical
                        - UNLINKED_COST * (end - start - reduce(or_, each.links).bit_count()),
                        "rare": 1 / count,
                        "unlinked_target": each.links.count(0),
                        "invented": each.links.count(0),
                        "consensus": share
                        * sum(len(letter_ngrams(form)) for form in each.forms)
                        / NGRAMS_A_WORD,
                        "corrections": -COST_OF_A_PHRASE,
                    }
                    literals.append(Literal(start, end, each.forms, each.links, each.forms, features))
        words = list({form for each in literals for form in each.forms})
        boosts = dict(zip(words, self._boosts(words, model).tolist(), strict=True))
        return [
            each._replace(features={**each.features, "word_bias": sum(map(boosts.__getitem__, each.forms))})
            for each in literals
        ]

    def _shares(self, stems: tuple[str, ...], is_known: bool) -> Iterator[tuple[Occurrence, float, int]]:
        """Each translation of a phrase, with its probability and its count."""
        occurrences = self._index.phrases.get(stems, ())
        weights = [DECAY**age for age in range(len(occurrences))]
        total = sum(weights) + (TABLE_COUNT if is_known else 0.5)  # The table has its own evidence.
        for forms in dict.fromkeys(each.forms for each in occurrences):
            ages = [age for age, each in enumerate(occurrences) if each.forms == forms]
            yield occurrences[ages[0]], sum(weights[age] for age in ages) / total, len(ages)

    def _rulings(
        self,
        sources: Sources,
        stems: Sequence[str],
        forms: Sequence[str],
        alignment: PairAlignment,
        parts: Parts,
    ) -> dict[str, str]:
        """A difference is surely meant only if the rest is as the model expects. "" lifts a ruling."""
        probabilities = alignment.probabilities
        is_linked = (probabilities > MIN_TO_OVERRULE) & (probabilities == probabilities.max(axis=0))
        unexpected = np.count_nonzero((alignment.known * is_linked).max(axis=1) < 0.1)
        is_clear = unexpected <= max(FEW_UNEXPECTED, MAX_SHARE_UNEXPECTED * len(stems))
        frequencies, rulings = parts.language_model.frequencies(forms), {}
        for at, stem in enumerate(stems):
            theirs = int(probabilities[at].argmax())
            usual = parts.table.words_for(int(sources.stems[at]))
            best = max(usual, key=usual.__getitem__, default="")
            is_content = len(stem) > 3 or parts.language_model.frequencies([best])[0] < COMMON
            is_word = (
                MASK not in stem + forms[theirs]
                and not is_punctuation(stem)
                and not is_punctuation(forms[theirs])
            )
            is_new = opening_of(best) not in map(opening_of, forms) or not best
            if (
                is_clear
                and is_linked[at, theirs]
                and is_word
                and is_content
                and is_new
                and frequencies[theirs] < COMMON
            ):
                rulings[stem] = forms[theirs]
            elif self._index.rulings.get(stem) and opening_of(self._index.rulings[stem]) not in map(
                opening_of, forms
            ):
                rulings[stem] = ""
        return rulings

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        for pair in self.pairs:
            index.add(*pair)
        return index

    @cached_property
    def _size(self) -> int:
        return self._index.words.total()


def _occurrences(
    stems: Sequence[str], forms: Sequence[str], links: Sequence[Sequence[Any]]
) -> Iterator[tuple[tuple[int, int], Occurrence]]:
    """The phrases that agree with the links, and each link by itself if its word has no such phrase."""
    if not links:
        return
    ours, theirs, known = map(np.array, zip(*links, strict=True))
    offsets = np.array([0, len(stems)]), np.array([0, len(forms)])
    found = extract_spans(*offsets, Links(ours, theirs, known), LONGEST_PHRASE).tolist()
    spans = [span for span in found if span[2] in theirs and span[3] - 1 in theirs]
    alone = {start for start, end, _, _ in spans if end == start + 1}
    spans += [[start, start + 1, left, left + 1] for start, left, _ in links if start not in alone]
    for start, end, left, right in spans:
        if _masks(stems[start:end]) == _masks(forms[left:right]):
            inside = [link for link in links if start <= link[0] < end and left <= link[1] < right]
            bits = tuple(
                sum(1 << at - start for at, other, _ in inside if other == place)
                for place in range(left, right)
            )
            yield (
                (start, end),
                Occurrence(tuple(forms[left:right]), bits, sum(log(each) for *_, each in inside)),
            )


def _masks(forms: Sequence[str]) -> list[str]:
    return sorted(form.strip(GLUE) for form in forms if MASK in form)
