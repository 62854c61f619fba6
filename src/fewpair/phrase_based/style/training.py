"""Learns from two texts in one language what marks their styles, and what can take each marker's place.

A phrase of one style can replace a phrase of the other if the two turn up between the same words.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fewpair.common.compute import GOLDEN, Floats, Ints, ranges
from fewpair.common.mapped import LARGE_SAMPLE
from fewpair.phrase_based.lexicon.contexts import association
from fewpair.phrase_based.lexicon.similarity import Sparse, cosines, neighbours
from fewpair.phrase_based.style.model import LONGEST_RUN, Style, runs_of
from fewpair.phrase_based.table import BY_FORM, phrase_keys
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import START, RaggedIds, Vocabulary

SURROUNDINGS = [(1, 1), (2, 1), (1, 2)]  # Words to the left and to the right.
MIN_USES, MAX_PHRASES = 4, 25_000
MIN_LEANING = 0.7
REPLACEMENTS = 12


class Edits(NamedTuple):
    sources: RaggedIds
    targets: RaggedIds
    similarity: Floats
    """Of their surroundings, from 0 to 1."""


def learn_style(tokeniser: Tokeniser, vocabulary: Vocabulary, source: RaggedIds, target: RaggedIds) -> Style:
    sides = [side.evenly(LARGE_SAMPLE) for side in (source, target)]
    lines = sides[0].followed_by(sides[1])
    runs, owners = runs_of(lines)
    keys, column, counts = np.unique(runs, return_inverse=True, return_counts=True)
    kept = counts >= min(2, counts.max())
    table = sparse.csr_array(
        (np.ones(len(runs), "f4"), (owners.astype("i4"), column.astype("i4"))), (lines.size, len(keys))
    )
    model = LogisticRegression(
        solver="liblinear",
        dual=True,
        tol=0.1,
        class_weight="balanced",
        fit_intercept=False,
        random_state=0,
        max_iter=1000,
    )
    model.fit(table[:, kept], np.arange(lines.size) >= sides[0].size)
    return Style(tokeniser, vocabulary, keys[kept], model.coef_[0].astype(np.float32))


class _Phrases(NamedTuple):
    words: RaggedIds
    rows: Ints
    surroundings: Ints
    """A hash for each occurrence of the phrase `rows`."""


def find_edits(style: Style, source: RaggedIds, target: RaggedIds) -> tuple[Edits, Edits]:
    """Towards the target's style, and back."""
    old, new = _phrases(source), _phrases(target)
    left, right = _described(old, new)
    return (
        _edits(style, old.words, new.words, left, right),
        _edits(style.opposite(), new.words, old.words, right, left),
    )


def _edits(style: Style, old: RaggedIds, new: RaggedIds, left: Sparse, right: Sparse) -> Edits:
    markers = np.flatnonzero(style.leaning(old) < -MIN_LEANING)
    leanings = style.leaning(new)
    found: list[tuple[Ints, Ints]] = []
    # Markers of the other style, and neutral phrases: what is left once a word such as "not" is gone.
    for kind in leanings > MIN_LEANING, np.abs(leanings) <= MIN_LEANING:
        if len(markers) and len(offers := np.flatnonzero(kind)):
            best = offers[neighbours(left[markers], right[offers], REPLACEMENTS).best]
            found.append((np.repeat(markers, REPLACEMENTS), best.ravel()))
    rows, columns = np.unique(np.hstack([np.zeros((2, 0), int), *found]), axis=1)
    similarity = cosines(left, right, rows, columns)
    kept = similarity > 0
    return Edits(old.take(rows[kept]), new.take(columns[kept]), similarity[kept])


def _phrases(sentences: RaggedIds) -> _Phrases:
    """The commonest phrases, the empty one among them."""
    text = np.insert(sentences.ids, np.repeat(sentences.offsets, 2), START)
    keys, edges = phrase_keys(text, LONGEST_RUN, BY_FORM), np.concatenate([[0], np.cumsum(text == START)])
    lengths, starts = (
        each.ravel()
        for each in np.meshgrid(
            np.arange(LONGEST_RUN + 1), np.arange(2, len(text) - LONGEST_RUN - 1), indexing="ij"
        )
    )
    is_inside = edges[starts + lengths] == edges[starts]
    lengths, starts = lengths[is_inside], starts[is_inside]
    _, examples, which, counts = np.unique(keys[lengths, starts], True, True, True)
    common = np.argsort(-counts, kind="stable")[: min(MAX_PHRASES, np.count_nonzero(counts >= MIN_USES))]
    row = np.full(len(counts), -1, np.int32)
    row[common] = np.arange(len(common))
    sizes = lengths[examples[common]]
    words = RaggedIds.from_lengths(text[ranges(starts[examples[common]], sizes)], sizes)
    is_common = row[which] >= 0
    lengths, starts, rows = lengths[is_common], starts[is_common], row[which[is_common]]
    hashes = [
        keys[before, starts - before] * GOLDEN + keys[after, starts + lengths]
        for before, after in SURROUNDINGS
    ]
    return _Phrases(words, np.tile(rows, len(hashes)), np.concatenate(hashes))


def _described(old: _Phrases, new: _Phrases) -> tuple[Sparse, Sparse]:
    """Each phrase by the surroundings that occur in both texts."""
    shared, column = np.unique(np.concatenate([old.surroundings, new.surroundings]), return_inverse=True)
    left, right = (
        sparse.csr_array((np.ones(len(columns), "f4"), (side.rows, columns)), (side.words.size, len(shared)))
        for side, columns in zip((old, new), np.split(column, [len(old.rows)]), strict=True)
    )
    in_both = np.flatnonzero(left.sum(axis=0) * right.sum(axis=0))
    return association(left[:, in_both]), association(right[:, in_both])
