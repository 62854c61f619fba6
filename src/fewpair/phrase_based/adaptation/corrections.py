"""Pairs that a finished model learns one at a time, without being rebuilt (Denkowski et al. 2014).

Their phrases become options beside the table's, and their words a cache beside the language model. Any
option gains from letters that have come with its input words. Where a pair clearly gives a known word another
translation, the table's options for that word are set aside.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, cached_property, partial, reduce
from math import log
from operator import or_
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fewpair.common.compute import Floats
from fewpair.phrase_based.alignment.bitext import LONGEST_PAIR, Links
from fewpair.phrase_based.alignment.hmm import MIN_LINK
from fewpair.phrase_based.alignment.pair import PairAlignment, align_pair
from fewpair.phrase_based.decoder.phrases import ExtraOption, Parts, Phrases
from fewpair.phrase_based.decoder.scores import (
    ATTESTED,
    CACHE,
    CORRECTED,
    LETTERS_A_WORD,
    SUPPORT,
    PhraseCounts,
    PhraseScore,
    letter_ngrams,
    starting_weights,
    table_columns,
)
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.decoder.spans import TranslationOptions
from fewpair.phrase_based.table import USUAL_LONGEST, PhraseTable
from fewpair.phrase_based.training.extraction import extract_spans
from fewpair.text.spelling import is_punctuation, prefix_of
from fewpair.text.tokens.tokeniser import GLUE, MASK
from fewpair.text.tokens.vocabulary import UNKNOWN

WEIGHTS = starting_weights(True, [CORRECTED, CACHE, SUPPORT, ATTESTED])
# These were set by correcting the dev files of bible-en-wal and news-de-en, line by line.
MAX_OCCURRENCES = 12
MIN_LINK_PROBABILITY, UNLINKED_COST = 0.2, 3.0
TABLE_COUNT = 1.5
MIN_TO_OVERRIDE, MAX_SHARE_UNEXPECTED, FEW_UNEXPECTED = 0.45, 0.3, 3
DECAY = 0.8  # Of an occurrence's count, with each later one of its source phrase.
COMMON = 0.003  # A word of this frequency is taken for a function word.
CACHE_WEIGHT, CACHE_SHARE, CACHE_PRIOR = 0.7, 0.3, 300
CHANCE_SUPPORT = 0.07


class Occurrence(NamedTuple):
    forms: tuple[str, ...]
    links: tuple[int, ...]
    lexical: float
    """The log-probability of its links."""


class _Found(NamedTuple):
    """A translation for a span of the sources."""

    start: int
    end: int
    occurrence: Occurrence
    share: float
    times: int


@dataclass
class _Index:
    phrases: dict[tuple[str, ...], tuple[Occurrence, ...]] = field(default_factory=dict)
    """By their stems. The newest is first."""
    overrides: dict[str, str] = field(default_factory=dict)
    """The word that a stem must now become."""
    words: Counter[str] = field(default_factory=Counter)
    with_stem: dict[str, int] = field(default_factory=dict)
    with_letters: dict[str, int] = field(default_factory=dict)
    """A bit for each pair whose source has a stem, and for each whose target has a letter n-gram."""
    count: int = 0

    def add(
        self,
        stems: Sequence[str],
        forms: Sequence[str],
        links: Sequence[Sequence[Any]],
        overrides: dict[str, str],
    ) -> None:
        self.words.update(forms)
        ngrams = [ngram for form in forms for ngram in letter_ngrams(form.lower())]
        for bits, keys in (self.with_stem, stems), (self.with_letters, ngrams):
            bits |= {key: bits.get(key, 0) | 1 << self.count for key in keys}
        self.count += 1
        self.overrides |= overrides
        for (start, end), occurrence in _occurrences(stems, forms, links):
            key = tuple(stems[start:end])
            self.phrases[key] = (occurrence, *self.phrases.get(key, ())[: MAX_OCCURRENCES - 1])


@dataclass(eq=False)
class Corrections:
    pairs: list[list[Any]] = field(default_factory=list)
    """The arguments of `_Index.add` for each, oldest first."""

    def __contains__(self, stem: object) -> bool:
        return (stem,) in self._index.phrases

    def insists_on(self, stem: str, form: str) -> bool:
        """Whether a person has clearly said that a word is to become this one."""
        return bool(word := self._index.overrides.get(stem)) and prefix_of(word or "") == prefix_of(form)

    def with_pair(self, sources: Sources, forms: Sequence[str], parts: Parts) -> "Corrections":
        if not (0 < len(sources.tokens) <= LONGEST_PAIR and 0 < len(forms) <= LONGEST_PAIR):
            return self
        stems = [parts.analyser.stem(token.form) for token in sources.tokens]
        alignment = self.align(sources, forms, parts)
        is_linked = (alignment.probabilities > MIN_LINK) | (len(stems) == 1)  # One word is all of it.
        known = alignment.known.clip(MIN_LINK_PROBABILITY).round(3)
        links = [[*at, float(known[*at])] for at in np.argwhere(is_linked).tolist()]
        pair = [stems, list(forms), links, self._overrides(sources, stems, forms, alignment, parts)]
        changed = Corrections([*self.pairs, pair])
        changed._index = _Index(*map(copy, vars(self._index).values()))
        changed._index.add(*pair)  # type: ignore[arg-type]
        return changed

    def align(
        self, sources: Sources, forms: Sequence[str], parts: Parts, is_prefix: bool = False
    ) -> PairAlignment:
        source = [token.form for token in sources.tokens]
        translations = []
        for form, stem in zip(source, sources.stems.tolist(), strict=True):
            known = dict(_words_for(parts.table, stem))
            for occurrence, share, _ in self._shares((parts.analyser.stem(form),), bool(known)):
                known |= {word: max(known.get(word, 0.0), share) for word in occurrence.forms}
            translations.append(known)
        return align_pair(source, translations, forms, parts.language_model.frequencies(forms), is_prefix)

    def applied_to(self, found: TranslationOptions, sources: Sources, parts: Parts) -> TranslationOptions:
        stems = [parts.analyser.stem(token.form) for token in sources.tokens]
        is_free = [int(word) not in sources.fixed for word in sources.word_of]
        overrides = {
            at: prefix_of(word)
            for at, stem in enumerate(stems)
            if is_free[at] and (word := self._index.overrides.get(stem))
        }

        def obeys(start: int, end: int, forms: Sequence[str]) -> bool:
            return all(overrides[at] in map(prefix_of, forms) for at in range(start, end) if at in overrides)

        kept, overridden = np.ones(len(found.phrases), bool), np.array(sorted(overrides), int)
        is_touched = np.searchsorted(overridden, found.starts) < np.searchsorted(overridden, found.ends)
        for option in np.flatnonzero(is_touched):
            forms, _ = parts.table.row(found.rows[found.phrases[option]])
            kept[option] = obeys(found.starts[option], found.ends[option], forms)
        learned = self._options(sources, stems, is_free, parts.table)
        words = {each.start for each in learned if each.end == each.start + 1}  # These are no longer copied.
        extras = [each for each in found.extras if each.start not in words] + learned
        extras = [each for each in extras if obeys(each.start, each.end, each.forms)]
        # An override that came without a phrase of its own must still leave its word an option.
        for at in overrides.keys() - {each.start for each in extras if each.end == each.start + 1}:
            forms = [self._index.overrides[stems[at]]]
            extras.append(ExtraOption(at, at + 1, forms, (1,), forms, {}))
        return TranslationOptions(
            found.starts[kept], found.ends[kept], found.phrases[kept], found.rows, extras
        )

    def scores(self, found: TranslationOptions, parts: Parts) -> list[PhraseScore]:
        return [
            CACHE.worked_out_by(self._boosts),
            SUPPORT.worked_out_by(partial(self._support, found, parts)),
            ATTESTED.worked_out_by(self._attested),
        ]

    def _attested(self, phrases: Phrases) -> Floats:
        return phrases.sums(
            (phrases.words == UNKNOWN) & [form in self._index.words for form in phrases.forms]
        )

    def _support(self, found: TranslationOptions, parts: Parts, phrases: Phrases) -> Floats:
        """How much likelier each letter n-gram is in the pairs that have a phrase's stems than in all pairs.

        This needs no alignment, and lets one form of a word vouch for its others.
        """
        index, places, sources = self._index, found.places(), phrases.sources
        stems = [
            parts.analyser.stem(token.form) if stem == UNKNOWN else parts.table.stems.tokens[stem]
            for token, stem in zip(sources.tokens, sources.stems.tolist(), strict=True)
        ]

        @cache
        def excess(stem: str, form: str) -> float:
            pairs = index.with_stem.get(stem, 0)
            count, total = pairs.bit_count(), 0.0
            for ngram in letter_ngrams(form.lower()) if pairs else ():
                if together := (bits := index.with_letters.get(ngram, 0)) & pairs:
                    total += max(together.bit_count() - count * bits.bit_count() / index.count, 0)
            return total / (count + 2) / LETTERS_A_WORD

        # What chance gives to any token is taken off, or the outputs would grow longer.
        support = -CHANCE_SUPPORT * index.count / (index.count + 20) * phrases.tokens.lengths
        ids, offsets = (each.tolist() for each in phrases.tokens)
        for start, end, phrase in places[np.unique(places[:, 2], return_index=True)[1]].tolist():
            for token in ids[offsets[phrase] : offsets[phrase + 1]]:
                support[phrase] += max(excess(stem, phrases.forms[token]) for stem in stems[start:end])
        return support

    def _boosts(self, phrases: Phrases) -> Floats:
        """What the cache adds to the log-probability of each phrase's words."""
        cache = np.array([self._index.words[form] for form in phrases.forms]) / (self._size + CACHE_PRIOR)
        usual = phrases.language_model.frequencies(phrases.forms)
        return phrases.sums(CACHE_WEIGHT * np.log1p(CACHE_SHARE * cache / usual))

    def _options(
        self, sources: Sources, stems: Sequence[str], is_free: Sequence[bool], table: PhraseTable
    ) -> list[ExtraOption]:
        found: list[_Found] = []
        for start, limit in enumerate(np.repeat(sources.forms.offsets[1:], sources.forms.lengths).tolist()):
            for end in range(start + 1, min(start + USUAL_LONGEST, limit) + 1):
                if not is_free[end - 1]:
                    break
                is_known = end == start + 1 and sources.stems[start] != UNKNOWN
                found += (
                    _Found(start, end, *each) for each in self._shares(tuple(stems[start:end]), is_known)
                )
        columns = table_columns(_counts(found))
        stored = {name: columns[name].tolist() for name in table.feature_names if name in columns}
        rows = ({name: column[row] for name, column in stored.items()} for row in range(len(found)))
        return [
            ExtraOption(start, end, each.forms, each.links, each.forms, scores | {CORRECTED.name: -1})
            for (start, end, each, _, _), scores in zip(found, rows, strict=True)
        ]

    def _shares(self, stems: tuple[str, ...], is_known: bool) -> Iterator[tuple[Occurrence, float, int]]:
        """Each translation of a phrase, with its probability and its count."""
        occurrences = self._index.phrases.get(stems, ())
        weights = [DECAY**age for age in range(len(occurrences))]
        total = sum(weights) + (TABLE_COUNT if is_known else 0.5)  # The table has its own evidence.
        for forms in dict.fromkeys(each.forms for each in occurrences):
            ages = [age for age, each in enumerate(occurrences) if each.forms == forms]
            yield occurrences[ages[0]], sum(weights[age] for age in ages) / total, len(ages)

    def _overrides(
        self,
        sources: Sources,
        stems: Sequence[str],
        forms: Sequence[str],
        alignment: PairAlignment,
        parts: Parts,
    ) -> dict[str, str]:
        """A difference is surely meant only if the rest is as the model expects. "" lifts an override."""
        probabilities, prefixes = alignment.probabilities, set(map(prefix_of, forms))
        is_linked = (probabilities > MIN_TO_OVERRIDE) & (probabilities == probabilities.max(axis=0))
        unexpected = np.count_nonzero((alignment.known * is_linked).max(axis=1) < 0.1)
        is_clear = unexpected <= max(FEW_UNEXPECTED, MAX_SHARE_UNEXPECTED * len(stems))
        frequencies, overrides = parts.language_model.frequencies(forms), {}
        for at, stem in enumerate(stems):
            place = int(probabilities[at].argmax())
            word, usual = forms[place], _words_for(parts.table, int(sources.stems[at]))
            best, earlier = max(usual, key=usual.__getitem__, default=""), self._index.overrides.get(stem)
            is_content = len(stem) > 3 or parts.language_model.frequencies([best])[0] < COMMON
            are_words = not (MASK in stem + word or is_punctuation(stem) or is_punctuation(word))
            is_new = (not best or prefix_of(best) not in prefixes) and frequencies[place] < COMMON
            if is_clear and is_linked[at, place] and are_words and is_content and is_new:
                overrides[stem] = word
            elif earlier and prefix_of(earlier) not in prefixes:
                overrides[stem] = ""
        return overrides

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        for pair in self.pairs:
            index.add(*pair)
        return index

    @cached_property
    def _size(self) -> int:
        return self._index.words.total()


_looked_up: WeakKeyDictionary[PhraseTable, dict[int, dict[str, float]]] = WeakKeyDictionary()


def _words_for(table: PhraseTable, stem: int) -> dict[str, float]:
    """Most stems come in one correction after another."""
    known = _looked_up.setdefault(table, {})
    if stem not in known:
        known[stem] = table.words_for(stem)
    return known[stem]


def _counts(found: Sequence[_Found]) -> PhraseCounts:
    """What the scores of the table are worked out from."""
    pairs, none = [each.occurrence for each in found], np.zeros(len(found))
    share, lexical = np.array([each.share for each in found]), np.array([each.lexical for each in pairs])
    dropped = [each.end - each.start - reduce(or_, each.occurrence.links).bit_count() for each in found]
    added = np.array([each.links.count(0) for each in pairs], float)
    ngrams = [sum(len(letter_ngrams(form)) for form in each.forms) for each in pairs]
    return PhraseCounts(
        direct=share,
        channel=share,
        occurrences=np.array([each.times for each in found]),
        is_induced=none,
        is_listed=none,
        guess=none,
        target_length=np.array([len(each.forms) for each in pairs]),
        consensus=share * ngrams / LETTERS_A_WORD,
        word_direct=lexical,
        stem_direct=lexical,
        word_channel=lexical - UNLINKED_COST * np.array(dropped),
        unlinked_source=none,
        unlinked_target=added,
        lost=none,
        invented=added,
    )


def _occurrences(
    stems: Sequence[str], forms: Sequence[str], links: Sequence[Sequence[Any]]
) -> Iterator[tuple[tuple[int, int], Occurrence]]:
    """The phrases that agree with the links, and each link by itself if its word has no such phrase."""
    if not links:
        return
    at_source, at_target, known = map(np.array, zip(*links, strict=True))
    offsets = np.array([0, len(stems)]), np.array([0, len(forms)])
    found = extract_spans(*offsets, Links(at_source, at_target, known), USUAL_LONGEST).tolist()
    spans = [span for span in found if span[2] in at_target and span[3] - 1 in at_target]
    alone = {start for start, end, _, _ in spans if end == start + 1}
    spans += [[start, start + 1, left, left + 1] for start, left, _ in links if start not in alone]
    for start, end, left, right in spans:
        if _masks(stems[start:end]) == _masks(forms[left:right]):
            inside = [link for link in links if start <= link[0] < end and left <= link[1] < right]
            bits = [0] * (right - left)
            for at, place, _ in inside:
                bits[place - left] |= 1 << at - start
            lexical = sum(log(probability) for *_, probability in inside)
            yield (start, end), Occurrence(tuple(forms[left:right]), tuple(bits), lexical)


def _masks(forms: Sequence[str]) -> list[str]:
    return sorted(form.strip(GLUE) for form in forms if MASK in form)
