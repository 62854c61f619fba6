"""Aligns the whole words of any source and any translation of it, and finds those that nothing explains.

The links of the training pairs give each two words a lift: how much likelier they are to be linked than
two words at random. A word borrows the links of the words that are spelled like it, so that a new form of
a known word is known too. With K for those weights, C for the links and n, m for the words' counts:

    lift(s, t) = N (K C Kᵀ)[s, t] / ((K n)[s] (K m)[t])
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.common.types import Pair
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.alignment.corpus import DICTIONARY_COUNT, align
from fewpair.phrase_based.alignment.hmm import MIN_LINK, both_ways, first_jumps
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.scoring.coverage import Matrix
from fewpair.text.spelling import STEM, name_similarity, prefix_of
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary
from fewpair.text.words import Words

# Set on the dev files of benchmarks/check.py.
MIN_COSINE, KERNEL_POWER = 0.3, 4
UNKNOWN_NGRAM_WEIGHT = 0.7  # Of that of the rarest.
SMOOTHING = 0.3  # Imagined uses of each word, without a link.
DISCOUNT = 0.6  # Of a count of links. What is left foretells the links in new text.
MAX_EXPECTED = 0.95
MIN_SIMILARITY, SPELLING_LIFT, MIN_LETTERS = 0.63, 60.0, 3
UNKNOWN_LIFT = 2.0
JUMPS = first_jumps(0.15)
# A rare word is more reliable than its discounted count says, and matters more than a common one.
MIN_MISSED_RARE, MIN_MISSED_COMMON, COMMON_USES = 0.6, 0.88, 20

# Bounds on time and memory.
LONGEST, MAX_CELLS, BLOCK_WORDS = 300, 3_000_000, 4000


class Side(NamedTuple):
    """What the other side of a pair makes of each word of this one."""

    words: Words
    expected: Floats
    """The chance that a right translation has a counterpart that can be recognised."""
    explained: Floats
    """The chance that this one has."""
    evidence: Floats
    """The log of how much likelier the other side makes the word."""
    lift: Floats
    """That of its best counterpart."""
    uses: Floats
    """In the training pairs."""

    @property
    def missed(self) -> Floats:
        return self.expected * (1 - self.explained)

    def unexplained(self) -> list[str]:
        commonness = self.uses / (self.uses + COMMON_USES)
        least = MIN_MISSED_RARE + (MIN_MISSED_COMMON - MIN_MISSED_RARE) * commonness
        return self.words.written(np.flatnonzero(self.missed > least).tolist())


class Comparison(NamedTuple):
    source: Side
    target: Side
    links: Floats
    """The probability of each link, [source words, target words]."""

    def words_for(self, word: int) -> list[int]:
        """The target words whose likeliest source is this word."""
        is_linked = (self.links.argmax(axis=0) == word) & (self.links[word] > MIN_LINK)
        return np.flatnonzero(is_linked).tolist()


@dataclass(eq=False)
class WordAligner:
    sources: Vocabulary
    targets: Vocabulary
    source_counts: Floats
    target_counts: Floats
    links: Ints
    """A source word and a target word in each column."""
    link_counts: Floats

    def __post_init__(self) -> None:
        sizes = len(self.source_counts), len(self.target_counts)
        if sizes != (len(self.sources), len(self.targets)) or self.links.shape != (2, len(self.link_counts)):
            raise ValueError("the word aligner's arrays do not fit together")

    @classmethod
    def learn(cls, pairs: Sequence[Pair], dictionary: Dictionary | None = None) -> "WordAligner":
        return AlignedPairs(pairs, dictionary or Dictionary()).aligner()

    def with_pairs(self, pairs: Sequence[Pair]) -> "WordAligner":
        return self.learn(pairs)

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        """log p(x | y) / p(x). It falls when part of the source is left unexplained."""
        return [float(each.source.evidence.sum()) for each in self.compare(pairs)]

    def compare(self, pairs: Sequence[Pair]) -> Iterator[Comparison]:
        """The result for a pair does not depend on the others."""
        block: list[tuple[Words, Words]] = []
        size = 0
        for source, target in pairs:
            block.append((Words.of(source), Words.of(target)))
            size += max(len(side.keys) for side in block[-1])
            if size > BLOCK_WORDS:
                yield from self._compare_block(block)
                block, size = [], 0
        if block:
            yield from self._compare_block(block)

    @cached_property
    def _tables(self) -> tuple["_Spellings", "_Spellings", Matrix]:
        shape = len(self.sources), len(self.targets)
        counts = csr_array((self.link_counts, tuple(self.links)), shape)
        return _spellings(self.sources), _spellings(self.targets), counts

    def _compare_block(self, block: Sequence[tuple[Words, Words]]) -> Iterator[Comparison]:
        sources, source = Vocabulary.learn(each.keys for each, _ in block)
        targets, target = Vocabulary.learn(each.keys for _, each in block)
        source_spellings, target_spellings, counts = self._tables
        of_source, of_target = (
            source_spellings.kernel(sources.tokens),
            target_spellings.kernel(targets.tokens),
        )
        source_uses = of_source @ self.source_counts + SMOOTHING
        target_uses = of_target @ self.target_counts + SMOOTHING
        repeated = counts.copy()
        repeated.data = np.maximum(counts.data - DISCOUNT, 0)
        source_share = np.minimum(of_source @ repeated.sum(1) / source_uses, MAX_EXPECTED)
        target_share = np.minimum(of_target @ repeated.sum(0) / target_uses, MAX_EXPECTED)
        lift, scale = (of_source @ counts @ of_target.T).toarray(), self.link_counts.sum()
        ids = (np.split(side.ids, side.offsets[1:-1]) for side in (source, target))
        for (source_words, target_words), rows, columns in zip(block, *ids, strict=True):
            grid = lift[rows[:, None], columns] * scale / source_uses[rows, None] / target_uses[columns]
            grid += _spelling_lift(source_words.keys, target_words.keys)
            ahead, behind = _link_probabilities(grid, source_share[rows], target_share[columns])
            yield Comparison(
                _side(source_words, source_share[rows], source_uses[rows], grid, ahead, behind),
                _side(target_words, target_share[columns], target_uses[columns], grid.T, behind.T, ahead.T),
                (ahead + behind) / 2,
            )


class AlignedPairs:
    """The links of the training pairs, from which an aligner may be counted with some pairs left out."""

    def __init__(self, pairs: Sequence[Pair], dictionary: Dictionary) -> None:
        cut = [[Words.of(side).keys for side in pair] for pair in pairs]
        self._numbers = np.flatnonzero([all(0 < len(side) <= LONGEST for side in both) for both in cut])
        cells = sum(len(source) * len(target) for source, target in cut)
        self._numbers = self._numbers[:: 1 + cells // MAX_CELLS]
        sources, targets = ([cut[number][side] for number in self._numbers] for side in (0, 1))
        listed = [[Words.key(word) for word in side] for side in (dictionary.sources, dictionary.targets)]
        forms, words = Vocabulary.of([*sources, listed[0]]), Vocabulary.of([*targets, listed[1]])
        stems, stem_of = Vocabulary.learn([[prefix_of(form, STEM) for form in forms.tokens]])
        self._bitext = Bitext(forms.encode(sources), words.encode(targets), forms, stems, stem_of.ids, words)
        self._links = align(self._bitext, Dictionary(listed[0], listed[1], dictionary.probabilities))
        self._entries = np.array([forms.encode(listed[:1]).ids, words.encode(listed[1:]).ids])
        self._entry_counts = DICTIONARY_COUNT * dictionary.probabilities

    def aligner(self, left_out: Sequence[int] = ()) -> WordAligner:
        bitext, links = self._bitext, self._links
        is_kept = ~np.isin(self._numbers, left_out)
        kept = [np.repeat(is_kept, side.lengths) for side in (bitext.source, bitext.target)]
        # Each of a word's several links counts for less.
        shared = np.maximum(np.bincount(links.source)[links.source], np.bincount(links.target)[links.target])
        words = np.hstack([[bitext.source.ids[links.source], bitext.target.ids[links.target]], self._entries])
        counts = np.append(kept[0][links.source] / np.sqrt(shared), self._entry_counts)
        distinct, which = np.unique(words, axis=1, return_inverse=True)
        uses: list[Any] = [
            np.bincount(np.append(side.ids, entries), np.append(weights, self._entry_counts), len(vocabulary))
            for side, weights, entries, vocabulary in zip(
                (bitext.source, bitext.target),
                kept,
                self._entries,
                (bitext.forms, bitext.targets),
                strict=True,
            )
        ]
        totals = np.bincount(which, counts).astype(float)
        return WordAligner(bitext.forms, bitext.targets, uses[0], uses[1], distinct, totals)


class _Spellings:
    """Finds the known words that share their rarer runs of letters with a word."""

    def __init__(self, words: Vocabulary) -> None:
        self._words, found = words, _trigrams(words.tokens, np.arange(len(words)))
        self._keys, columns, counts = np.unique(found.ids, return_inverse=True, return_counts=True)
        self._weights = np.log(len(words) / (np.append(counts, 0) + 0.5))  # The last is for unknown ones.
        self._weights[-1] *= UNKNOWN_NGRAM_WEIGHT
        self._known = self._vectors(RaggedIds(columns, found.offsets)).T.tocsr()

    def kernel(self, words: Sequence[str]) -> Matrix:
        """[words, known words]"""
        keys, offsets = _trigrams(words, self._words.encode([words]).ids)
        columns = np.searchsorted(self._keys[:-1], keys)
        columns[self._keys[columns] != keys] = len(self._keys)
        cosines = self._vectors(RaggedIds(columns, offsets)) @ self._known
        cosines.data[cosines.data < MIN_COSINE] = 0
        cosines.eliminate_zeros()
        return cosines.power(KERNEL_POWER)

    def _vectors(self, found: RaggedIds) -> Matrix:
        values = self._weights[found.ids]
        values /= np.repeat(np.sqrt(found.sums(values**2)), found.lengths)
        return csr_array((values, found.ids, found.offsets), (found.size, len(self._weights)))


_spellings = lru_cache(2)(_Spellings)  # The aligners of all folds have the same two vocabularies.


def _trigrams(words: Sequence[str], ids: Ints) -> RaggedIds:
    """The distinct ones of each word, as numbers. A word without letters has only its negated id, since a
    number is like no other, however many digits they share."""
    has_letters = np.array([any(map(str.isalpha, word)) for word in words])
    marked = [f"<{word}>" if has else "<0>" for word, has in zip(words, has_letters, strict=True)]
    spellings = RaggedIds.of_letters(marked)
    letters, counts = spellings.ids.astype(np.int64), spellings.lengths - 2
    at, owners = ranges(spellings.offsets[:-1], counts), np.arange(len(words)).repeat(counts)
    keys = np.where(
        has_letters[owners], letters[at] << 42 | letters[at + 1] << 21 | letters[at + 2], -ids[owners]
    )
    keys = keys[np.lexsort((keys, owners))]
    is_first = np.append(True, (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1]))
    return RaggedIds.from_lengths(keys[is_first], np.bincount(owners[is_first]))


def _spelling_lift(sources: list[str], targets: list[str]) -> Floats:
    """For names, numbers and loan words. A number or a short word must be the same."""
    rows, columns = (
        np.array([len(word) >= MIN_LETTERS and not word[0].isdigit() for word in side], bool)
        for side in (sources, targets)
    )
    similarity = name_similarity(sources, targets, crossed=True)
    excess = np.maximum(similarity - MIN_SIMILARITY, 0) / (1 - MIN_SIMILARITY)
    is_same = np.array(sources, object)[:, None] == np.array(targets, object)
    lift: Floats = SPELLING_LIFT * np.where(rows[:, None] & columns, excess**2, is_same)
    return lift


def _link_probabilities(lift: Floats, source_share: Floats, target_share: Floats) -> tuple[Floats, Floats]:
    """With the source emitted, and with the target. Unknown words link to those that stand opposite."""
    emissions = lift + UNKNOWN_LIFT * np.outer(1 - source_share, 1 - target_share)
    return both_ways(emissions, np.ones(len(source_share)), np.ones(len(target_share)), JUMPS)


def _side(
    words: Words, expected: Floats, uses: Floats, lift: Floats, emitted: Floats, emitting: Floats
) -> Side:
    recognised = lift / (lift + UNKNOWN_LIFT)
    explained = np.minimum((np.maximum(emitted, emitting) * recognised).sum(axis=1), 1)
    evidence = np.log(1 - expected + lift.sum(axis=1) / max(lift.shape[1], 1))
    return Side(words, expected, explained, evidence, lift.max(axis=1, initial=0), uses)
