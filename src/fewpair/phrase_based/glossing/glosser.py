"""Gives one output word for each input word: by look-up in context, and by morphemes for a new word."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import regex

from fewpair.common.types import Mark, Pair, Query
from fewpair.phrase_based.glossing.morphemes import Segmenter
from fewpair.scoring.protocols import Candidate
from fewpair.text.edits import Piece, linked
from fewpair.text.spelling import is_name

WEIGHTS = {"look_up": 1.0, "morphemes": 1.0}
SMOOTHING, NEW_FEATURE = 3.0, 0.1  # Set on the dev file of gloss-ntu.
MIN_WORD_FOR_WORD = 0.85  # Of the pairs, since real glosses have slips.
_WORD = regex.compile(r"\S+")
# An apostrophe is often a letter, and a hyphen marks an affix.
_EDGE = r"[\p{P}--['’\-%#@]]*"
_EDGES = regex.compile(rf"(?V1)({_EDGE})(.+?)({_EDGE})")

Feature = tuple[str, ...]


class _Word(NamedTuple):
    before: str
    core: str
    after: str
    """The punctuation around the word is set apart."""

    @classmethod
    def of(cls, written: str) -> "_Word":
        if not any(map(str.isalnum, written)):
            return cls("", written, "")
        return cls(*_EDGES.fullmatch(written).groups())


class _Option(NamedTuple):
    gloss: str
    score: float
    part: str


@dataclass(eq=False)
class Glosser:
    pairs: list[list[str]]
    """Each has as many words on one side as on the other."""
    segmenter: Segmenter

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Glosser":
        usable = [list(pair) for pair in pairs if _is_word_for_word(pair)]
        glossed = (Pair(word.core.lower(), gloss) for _, word, gloss, _ in _examples(usable))
        return cls(usable, Segmenter.learn(list(dict.fromkeys(glossed))))

    def with_pairs(self, pairs: Sequence[Pair]) -> "Glosser":
        return self.learn(pairs)

    def can_write(self, text: str) -> bool:
        return any(text in glosses for glosses in self._glosses.values())

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        """Each further candidate differs from the best in one word."""
        return [list(islice(self._candidates(query), count)) for query in queries]

    def _candidates(self, query: Query) -> Iterator[Candidate]:
        found = list(_WORD.finditer(query.text))
        written = [each[0] for each in found]
        words = list(map(_Word.of, written))
        options = [self._options(words, at) for at in range(len(words))]
        for term in query.terms:
            covered = [
                at for at, each in enumerate(found) if each.start() < term.end and term.start < each.end()
            ]
            if len(covered) == 1:
                options[covered[0]] = [_Option(term.target, 0.0, "look_up")]
        best = [each[0] for each in options]
        yield self._candidate(query.text, words, best)
        changes = [
            (each[0].score - other.score, at, other) for at, each in enumerate(options) for other in each[1:]
        ]
        for _, at, other in sorted(changes):
            yield self._candidate(query.text, words, [*best[:at], other, *best[at + 1 :]])

    def _candidate(self, source: str, words: Sequence[_Word], chosen: Sequence[_Option]) -> Candidate:
        scores = dict.fromkeys(WEIGHTS, 0.0)
        pieces: list[Piece] = []
        shown = []
        for word, (gloss, score, part) in zip(words, chosen, strict=True):
            scores[part] += score
            mark: Mark = "copied" if gloss == word.core else "guessed"
            pieces.append((word.core, gloss, mark if part == "morphemes" else None))
            shown.append(word.before + gloss + word.after if self._keeps_punctuation else gloss)
        return Candidate(" ".join(shown), scores, partial(linked, source, " ".join(shown), pieces))

    def _options(self, words: Sequence[_Word], at: int) -> list[_Option]:
        """Best first. Each feature is taken as independent evidence, as in naive Bayes."""
        alone, *features = _features(words, at)
        if alone not in self._glosses:
            is_inner = at > 0 and words[at - 1].core[0].isalnum()
            score, gloss = self.segmenter.analyse(words[at].core, is_inner and is_name(words[at].core))
            return [_Option(gloss, score, "morphemes")]
        glosses = self._glosses[alone]
        odds = {}
        for gloss, uses in glosses.items():
            odds[gloss] = float(uses)
            for feature in features:
                # Witten-Bell: a gloss that has had many neighbours is the likelier beside a new one.
                kinds = SMOOTHING * self._glosses[feature[:2]][gloss]
                odds[gloss] *= (self._glosses.get(feature, Counter())[gloss] + kinds * NEW_FEATURE) / (
                    uses + kinds
                )
        total = sum(odds.values())
        ranked = sorted(odds, key=lambda gloss: -odds[gloss])
        return [_Option(gloss, math.log(odds[gloss] / total), "look_up") for gloss in ranked]

    @cached_property
    def _glosses(self) -> dict[Feature, Counter[str]]:
        """For each feature, the uses of each gloss. For a word and a kind of feature, how many it has."""
        found: dict[Feature, Counter[str]] = defaultdict(Counter)
        for features, _, gloss, _ in _examples(self.pairs):
            for feature in features:
                if len(feature) > 1 and not found[feature][gloss]:
                    found[feature[:2]][gloss] += 1
                found[feature][gloss] += 1
        return dict(found)

    @cached_property
    def _keeps_punctuation(self) -> bool:
        kept = [is_kept for _, word, _, is_kept in _examples(self.pairs) if word.before or word.after]
        return 2 * sum(kept) >= len(kept)


def mostly_word_for_word(pairs: Sequence[Pair]) -> bool:
    return sum(map(_is_word_for_word, pairs)) >= MIN_WORD_FOR_WORD * len(pairs)


def _is_word_for_word(pair: Pair) -> bool:
    return len(pair.source.split()) == len(pair.target.split())


def _examples(pairs: Sequence[Sequence[str]]) -> Iterator[tuple[list[Feature], _Word, str, bool]]:
    """Each word's features, the word, its gloss, and whether that was written with the word's punctuation."""
    for source, target in pairs:
        words = list(map(_Word.of, source.split()))
        for at, (word, gloss) in enumerate(zip(words, target.split(), strict=True)):
            bare = gloss.removeprefix(word.before).removesuffix(word.after) or gloss
            yield _features(words, at), word, bare, bare != gloss


def _features(words: Sequence[_Word], at: int) -> list[Feature]:
    """The word alone, and with its case and each neighbour."""
    key = words[at].core.lower()
    before, after = ("".join(each.core.lower() for each in words[i : i + 1]) for i in (at - 1, at + 1))
    return [(key,), (key, "as", words[at].core), (key, "after", before), (key, "before", after)]
